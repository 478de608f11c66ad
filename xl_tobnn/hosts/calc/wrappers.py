"""The Basic module that gives Calc a function for each one in the registry."""

from xl_tobnn.sheet.registry import Function, registry
from xl_tobnn.text import Text

MODULE = "TobnnFormulas"
MARK = "' Written by tobnn install --calc, which replaces this module. Keep your own macros elsewhere."
PACKAGE = "tobnn_office"

# On Linux, LibreOffice's Python takes the first python3 on PATH for its home, and finds no `uno` there.
_NO_BRIDGE = Text(
    "Python does not load. Start LibreOffice from the menu, not from a terminal, or run tobnn doctor.",
    "无法加载 Python。请从菜单而不是终端启动 LibreOffice，或运行 tobnn doctor。",
)

# With VBASupport, a reference arrives as a range and not as its values. Only the range tells a blank from
# zero, survives an error cell and leads to the formula's own document. Calc also points ThisExcelDoc at
# each document when it first calls such a function.
_SHARED = f"""\
{MARK}
Option VBASupport 1

Global TobnnBridge As Object

' Run this once on a workbook saved by Excel, whose formulas read [1]!TOB_X.
Sub TobnnRelink
    TobnnCall Array("relink", ThisComponent)
End Sub

Private Function TobnnCall(request)
    Dim job(0) As New com.sun.star.beans.NamedValue
    Dim bridge As Object, answer, values, folder, loader, factory, r As Long, c As Long
    On Error GoTo Failed
    ' Reading a range can calculate another TOB_ cell. Basic cannot re-enter one object's method, so the
    ' object is taken out while in use, and an inner call makes its own.
    Set bridge = TobnnBridge
    Set TobnnBridge = Nothing
    If bridge Is Nothing Then
        folder = CreateUnoService("com.sun.star.util.PathSubstitution").substituteVariables("$(user)", True)
        ' If LibreOffice's Python cannot load, this raises an error, where CreateUnoService would crash.
        Set loader = GetProcessServiceManager().createInstance("com.sun.star.loader.Python")
        Set factory = loader.activate("xl_tobnn.Bridge", "", _
            "vnd.openoffice.pymodule:" & folder & "/tobnn/{PACKAGE}.bridge", Nothing)
        Set bridge = factory.createInstanceWithContext(GetDefaultContext())
    End If
    job(0).Value = request
    answer = bridge.execute(job)
    Set TobnnBridge = bridge
    If Not IsArray(answer) Then
        TobnnCall = answer
        Exit Function
    End If
    ReDim result(UBound(answer), UBound(answer(0)))
    For r = 0 To UBound(answer)
        values = answer(r)
        For c = 0 To UBound(values)
            result(r, c) = values(c)
        Next c
    Next r
    TobnnCall = result
    Exit Function
Failed:
    ' Unhandled, this would open a dialog for each cell. Calc shows a three-dimensional result as #VALUE!.
    Dim failure(0, 0, 0)
    TobnnCall = failure
    If bridge Is Nothing Then TobnnWarn request(1)
End Function

' It fails harmlessly when the bar is already there or there is no window yet.
Private Sub TobnnWarn(document)
    On Error Resume Next
    document.getCurrentController().appendInfobar("no_bridge", "xl_tobnn", _
        "{_NO_BRIDGE.en} {_NO_BRIDGE.zh}", 2, Array(), True)
End Sub
"""


def basic_source() -> str:
    return "\n".join([_SHARED, *map(_wrapper, registry().values())])


def _wrapper(function: Function) -> str:
    # All are optional to Basic, so that the dispatcher is the one to say what is missing or extra.
    names = [f"a_{argument.name}" for argument in function.arguments] + ["a_extra"]
    lines = [
        f"' {function.help.en}",
        f"' {function.help.zh}",
        f"Function {function.name}({', '.join(f'Optional {name}' for name in names)})",
        *(f"    If IsMissing({name}) Then {name} = Empty" for name in names),
        f'    {function.name} = TobnnCall(Array("{function.name}", ThisExcelDoc, {", ".join(names)}))',
        "End Function\n",
    ]
    return "\n".join(lines)
