"""Excel's settings in the user's registry, and the few other things that we ask of Windows."""

import ctypes
import re
import sys
import winreg
from contextlib import suppress
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

# Excel 2016, 2019, 2021, 2024 and 365 all call themselves 16.0.
_EXCEL = r"Microsoft\Office\16.0\Excel"
_OPTIONS = rf"Software\{_EXCEL}\Options"
_KNOWN_ADDINS = rf"Software\{_EXCEL}\Add-in Manager"


def values(key_path: str) -> dict[str, Any]:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key_path) as key:
            return dict(winreg.EnumValue(key, i)[:2] for i in range(winreg.QueryInfoKey(key)[1]))
    except FileNotFoundError:
        return {}


def _open_values() -> dict[str, str]:
    """OPEN, OPEN1, OPEN2, …: what Excel opens as it starts, in order."""
    found = {name: value for name, value in values(_OPTIONS).items() if re.fullmatch(r"(?i)OPEN\d*", name)}
    return dict(sorted(found.items(), key=lambda item: int(item[0][4:] or 0)))


def _names(entry: str, file_name: str) -> bool:
    # Excel rewrites an entry with or without its folder and switches.
    return re.split(r'[\\/"]', str(entry).strip().rstrip('"'))[-1].lower() == file_name.lower()


def is_listed(file_name: str) -> bool:
    return any(_names(entry, file_name) for entry in _open_values().values())


def set_listed(path: Path, listed: bool) -> None:
    """Other add-ins keep their order, and are renumbered, because Excel stops at a gap."""
    before = _open_values()
    entries = [entry for entry in before.values() if not _names(entry, path.name)] + [f'/R "{path}"'] * listed
    after = {f"OPEN{number or ''}": entry for number, entry in enumerate(entries)}
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _OPTIONS) as key:
        for name, entry in after.items():
            winreg.SetValueEx(key, name, 0, winreg.REG_SZ, entry)
        for name in {name.upper() for name in before} - after.keys():
            winreg.DeleteValue(key, name)
    # An add-in that was unticked in Excel's dialog is remembered here.
    for name in values(_KNOWN_ADDINS):
        if _names(name, path.name):
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _KNOWN_ADDINS) as key:
                winreg.DeleteValue(key, name)


def is_disabled_after_crash(file_name: str) -> bool:
    items = values(rf"Software\{_EXCEL}\Resiliency\DisabledItems").values()
    return any(isinstance(i, bytes) and file_name.encode("utf-16-le") in i.lower() for i in items)


def security_setting(name: str) -> bool:
    """Whether a Trust Center switch is on. An administrator's policy wins over the user's choice."""
    settings = {
        setting.lower(): value
        for root in ("Software", r"Software\Policies")
        for key_path in (rf"{root}\{_EXCEL}\Security", rf"{root}\Microsoft\Office\16.0\Common")
        for setting, value in values(key_path).items()
    }
    return bool(settings.get(name.lower()))


def excel_is_open() -> bool:
    return bool(ctypes.windll.user32.FindWindowW("XLMAIN", None))


def ansi_path(path: str) -> str | None:
    """A spelling of `path` in the system's code page, in which xlwings' DLL starts programs."""
    short = ctypes.create_unicode_buffer(1024)
    ctypes.windll.kernel32.GetShortPathNameW(path, short, len(short))
    for spelling in (path, short.value):
        with suppress(UnicodeEncodeError):
            # The DLL would take $( for one of its own macros.
            if spelling.encode("mbcs") and "$(" not in spelling:
                return spelling
    return None
