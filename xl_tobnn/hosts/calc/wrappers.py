"""The Basic module that gives Calc a function for each one in the registry."""

from xl_tobnn.sheet.registry import Function, registry

MODULE = "TobnnFormulas"
MARK = "' Written by tobnn install --calc, which replaces this module. Keep your own macros elsewhere."
PACKAGE = "tobnn_office"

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
    Dim bridge As Object, answer, values, folder, factory, r As Long, c As Long
    On Error GoTo Failed
    ' Reading a range can calculate another TOB_ cell. Basic cannot re-enter one object's method, so the
    ' object is taken out while in use, and an inner call makes its own.
    Set bridge = TobnnBridge
    Set TobnnBridge = Nothing
    If bridge Is Nothing Then
        folder = CreateUnoService("com.sun.star.util.PathSubstitution").substituteVariables("$(user)", True)
        Set factory = CreateUnoService("com.sun.star.loader.Python").activate("xl_tobnn.Bridge", "", _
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
End Function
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
