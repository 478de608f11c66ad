Option Explicit

' Binds the formulas of opened workbooks to this add-in, and puts the help into Insert Function.
' It needs no Python, so a workbook without TOB_ formulas starts nothing.

Public Described As Boolean

Private waiting As New Collection

' While a workbook opens, above all from Protected View, much of Excel refuses calls. So the work waits.
Public Sub Expect(ByVal book As Workbook)
    On Error Resume Next
    If book.IsAddin Then Exit Sub
    waiting.Add book
    Application.OnTime Now, Qualified("TobWhenIdle")
End Sub

Public Sub Attend()
    Dim book As Workbook
    On Error Resume Next
    ' MacroOptions needs a visible workbook.
    If Not Described And Not Application.ActiveWorkbook Is Nothing Then Describe
    Do While waiting.Count > 0
        Set book = waiting(1)
        waiting.Remove 1
        Relink book, False
    Loop
End Sub

' Excel saves each call with the add-in's path, which differs between PCs. Python writes calls with no path at all.
Public Sub Relink(ByVal book As Workbook, ByVal thoroughly As Boolean)
    Dim sources As Variant, source As Variant, linked As Boolean, wasSaved As Boolean
    wasSaved = book.Saved
    sources = book.LinkSources(xlExcelLinks)
    If IsArray(sources) Then
        For Each source In sources
            If LCase$(Mid$(source, InStrRev(Replace(source, "/", "\"), "\") + 1)) = LCase$(ThisWorkbook.Name) Then
                linked = True
                If LCase$(source) <> LCase$(ThisWorkbook.FullName) Then ChangeLink book, source
            End If
        Next source
    End If
    If thoroughly Or Not linked Then
        DefineAgain book
        EnterAgain book, Not linked
    End If
    If wasSaved And Not book.Saved Then book.Saved = True
End Sub

Public Function CanSpill() As Boolean
    CanSpill = Not IsError(Application.Evaluate("ROWS(SEQUENCE(2))"))
End Function

' All the cells that the formula in this cell fills.
Public Function FormulaCells(ByVal cell As Object) As Range
    Set FormulaCells = cell
    If cell.HasArray Then Set FormulaCells = cell.CurrentArray
    If CanSpill() Then
        If cell.HasSpill Then Set FormulaCells = cell.SpillParent.SpillingToRange
    End If
End Function

' In a cell formatted as text, a formula would become text.
Public Sub AllowFormula(ByVal target As Range)
    If target.Cells(1, 1).NumberFormat = "@" Then target.NumberFormat = "General"
End Sub

Private Function Qualified(ByVal macroName As String) As String
    Qualified = "'" & ThisWorkbook.Name & "'!" & macroName
End Function

Private Sub ChangeLink(ByVal book As Workbook, ByVal source As String)
    ' A protected sheet refuses.
    On Error Resume Next
    book.ChangeLink source, ThisWorkbook.FullName, xlLinkTypeExcelLinks
End Sub

Private Sub DefineAgain(ByVal book As Workbook)
    Dim defined As Variant, formulaText As String
    On Error Resume Next
    For Each defined In book.Names
        formulaText = ""
        formulaText = defined.RefersToR1C1
        If UCase$(formulaText) Like "*TOB_*(*" Then defined.RefersToR1C1 = Bare(formulaText)
    Next defined
End Sub

Private Sub EnterAgain(ByVal book As Workbook, ByVal fromPython As Boolean)
    Dim found As New Collection, sheet As Worksheet, cell As Range, mode As Long, events As Boolean, spills As Boolean
    For Each sheet In book.Worksheets
        FindCalls sheet, found
    Next sheet
    If found.Count = 0 Then Exit Sub
    spills = CanSpill()
    mode = Application.Calculation
    events = Application.EnableEvents
    ' A cell that refuses stays as it is, and the settings are always put back.
    On Error Resume Next
    Application.EnableCancelKey = xlDisabled
    Application.Calculation = xlCalculationManual
    Application.EnableEvents = False
    For Each cell In found
        EnterCell cell, spills, fromPython
    Next cell
    Application.EnableEvents = events
    Application.Calculation = mode
End Sub

' Adds the first cell of each formula that mentions TOB_.
Private Sub FindCalls(ByVal sheet As Worksheet, ByVal found As Collection)
    Dim cell As Range, first As String
    Set cell = sheet.Cells.Find(What:="TOB_", LookIn:=xlFormulas, LookAt:=xlPart, MatchCase:=False, SearchFormat:=False)
    If cell Is Nothing Then Exit Sub
    first = cell.Address
    Do
        If cell.HasArray Then
            If cell.Address = cell.CurrentArray.Cells(1, 1).Address Then found.Add cell
        ElseIf cell.HasFormula Then
            found.Add cell
        End If
        Set cell = sheet.Cells.FindNext(cell)
        If cell Is Nothing Then Exit Do
    Loop Until cell.Address = first
End Sub

Private Sub EnterCell(ByVal cell As Object, ByVal spills As Boolean, ByVal fromPython As Boolean)
    Dim formulaText As String
    AllowFormula cell
    If cell.HasArray Then
        cell.CurrentArray.FormulaArray = Bare(cell.FormulaArray)
    ElseIf spills Then
        formulaText = Bare(cell.Formula2)
        ' Excel cuts a plain formula down to one cell with @, where a batch run spills it.
        If fromPython And Left$(formulaText, 6) = "=@TOB_" Then formulaText = "=" & Mid$(formulaText, 3)
        cell.Formula2 = formulaText
    Else
        cell.Formula = Bare(cell.Formula)
    End If
End Sub

Private Function Bare(ByVal formulaText As String) As String
    Bare = Replace(formulaText, "_xludf.TOB_", "TOB_", 1, -1, vbTextCompare)
End Function

Private Sub Describe()
    Described = True
    On Error Resume Next
    DescribeFunctions
    If Err.Number <> 0 Then
        ' MacroOptions can refuse a hidden workbook, which an add-in is.
        Application.ScreenUpdating = False
        ThisWorkbook.IsAddin = False
        DescribeFunctions
        ThisWorkbook.IsAddin = True
        Application.ScreenUpdating = True
    End If
    ThisWorkbook.Saved = True
End Sub

Private Sub DescribeFunctions()
    Dim entry As Variant
    For Each entry In TobSettings.FunctionHelp
        Application.MacroOptions Macro:=Qualified(entry(0)), Description:=entry(1), Category:=TobSettings.Title, ArgumentDescriptions:=entry(2)
    Next entry
End Sub
