"""Reaches the server as the VBA does, through xlwings' DLL. For `tobnn doctor`; Windows only."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xl_tobnn.errors import FileError
from xl_tobnn.hosts.excel.setup import Setup
from xl_tobnn.text import Text

assert sys.platform == "win32"

SERVER_MODULE = "xl_tobnn.hosts.excel.server"
START_IF_NEEDED, STOP = 1, -1


class _Variant(ctypes.Structure):
    _fields_ = [("type", ctypes.c_uint64), ("pointer", ctypes.c_void_p), ("rest", ctypes.c_void_p)]


def activate(dll: ctypes.WinDLL, command_line: str, mode: int = START_IF_NEEDED) -> Any:
    """The server's COM object."""
    import pythoncom

    result = _Variant()
    if dll.XLPyDLLActivateAuto(ctypes.byref(result), command_line.encode("mbcs"), mode):
        why = ctypes.wstring_at(result.pointer).splitlines()[0]
        raise FileError(
            Text("Python does not start for Excel: {why}", "无法为 Excel 启动 Python：{why}", why=why)
        )
    return result.pointer and pythoncom.ObjectFromAddress(result.pointer, pythoncom.IID_IDispatch)


def ask(server: Any, request: str, values: Any, module: str = SERVER_MODULE) -> Any:
    import pythoncom

    call = server.GetIDsOfNames("CallUDF")
    return server.Invoke(call, 0, pythoncom.DISPATCH_METHOD, True, module, request, values)


@contextmanager
def connected(setup: Setup) -> Iterator[Any]:
    dll = ctypes.WinDLL(str(setup.dll(64 if sys.maxsize > 2**32 else 32)))
    server = activate(dll, setup.command_line)
    try:
        yield server
    finally:
        activate(dll, setup.command_line, STOP)
