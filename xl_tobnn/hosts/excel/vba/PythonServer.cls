Option Explicit

' The connection to Python. Which program runs was fixed at install time, in the Settings class.

#If Win64 Then
    Private Const DLL_NAME As String = "xlwings64-{{xlwings}}.dll"
    Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings64-{{xlwings}}.dll" (ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
#Else
    Private Const DLL_NAME As String = "xlwings32-{{xlwings}}.dll"
    Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings32-{{xlwings}}.dll" (ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
#End If
Private Declare PtrSafe Function LoadLibraryW Lib "kernel32" (ByVal fileName As LongPtr) As LongPtr

Private Const SERVER_MODULE As String = "xl_tobnn.hosts.excel.server"
Private Const START_IF_NEEDED As Long = 1
Private Const USER_INTERRUPT As Long = 18
Private Const CANNOT_START As Long = 1000

Private server As Object
Private startFailure As String
Private nextStart As Date
Private hasRun As Boolean
Private padding As String

' The reply is an array: its kind, then its values. Without the inner brackets, COM would copy each request back too.
Public Function Ask(ByVal entry As String, ByVal request As Variant) As Variant
    If Not server Is Nothing Then
        On Error GoTo lost
        Ask = server.CallUDF(SERVER_MODULE, (entry), (request))
        Exit Function
    End If
fresh:
    On Error GoTo 0
    Connect
    Ask = server.CallUDF(SERVER_MODULE, (entry), (request))
    Exit Function
lost:
    If Err.Number = USER_INTERRUPT Then Err.Raise USER_INTERRUPT
    ' Python reports its own failures in the reply, so an error here means that it has died.
    Set server = Nothing
    Resume fresh
End Function

Public Sub AllowStart()
    nextStart = 0
End Sub

Private Sub Connect()
    Dim dllPath As String
    ' After a failed start, thousands of formulas must not each wait for another.
    If Now >= nextStart Then
        dllPath = TobSettings.DllFolder & "\" & DLL_NAME
        If LoadLibraryW(StrPtr(dllPath)) = 0 Then
            startFailure = dllPath
        Else
            StartServer
            If server Is Nothing And hasRun Then
                ' COM can go on listing a dead server. The DLL gives each new command line a new class id.
                hasRun = False
                padding = padding & " "
                StartServer
            End If
            If Not server Is Nothing Then Exit Sub
        End If
        nextStart = DateAdd("s", 30, Now)
    End If
    Err.Raise CANNOT_START, , TobSettings.CannotStart & vbLf & vbLf & startFailure
End Sub

Private Sub StartServer()
    Dim result As Variant
    If XLPyDLLActivateAuto(result, TobSettings.CommandLine & padding, START_IF_NEEDED) = 0 Then
        Set server = result
        hasRun = True
    Else
        startFailure = CStr(result)
    End If
End Sub
