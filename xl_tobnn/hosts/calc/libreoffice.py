"""Where LibreOffice and its user profile are, on Linux, Windows and macOS."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from xl_tobnn.errors import FileError
from xl_tobnn.text import Text

_FIRST_START_SECONDS = 180


def find_soffice() -> Path:
    """The program, which must be able to run Python."""
    found = [Path(path).resolve() for path in [shutil.which("soffice"), *_usual_places()] if path]
    soffice = next((path for path in found if path.is_file()), None)
    if soffice is None:
        raise FileError(
            Text(
                "LibreOffice was not found. Install it, or add the folder that holds soffice to PATH. "
                "Its Snap and Flatpak builds cannot be used.",
                "未找到 LibreOffice。请先安装，或把 soffice 所在的文件夹加入 PATH。"
                "不支持 Snap 和 Flatpak 版本。",
            )
        )
    # A launcher script, such as Homebrew's, says nothing about what is installed.
    if soffice.parent.name == "program" and not (soffice.parent / "pythonloader.py").exists():
        raise FileError(
            Text(
                "The LibreOffice in {folder} has no Python support. Install it: the package is python3-uno "
                "on Debian and Ubuntu, and libreoffice-pyuno on Fedora.",
                "{folder} 中的 LibreOffice 缺少 Python 支持，请先安装：Debian 和 Ubuntu 上的软件包为 "
                "python3-uno，Fedora 上为 libreoffice-pyuno。",
                folder=soffice.parent,
            )
        )
    return soffice


def _usual_places() -> list[Path]:
    if sys.platform == "win32":
        import winreg

        folders = [Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "LibreOffice", "program")]
        for hive in (winreg.HKEY_LOCAL_MACHINE, winreg.HKEY_CURRENT_USER):
            with suppress(OSError):
                folders.insert(0, Path(winreg.QueryValue(hive, r"SOFTWARE\LibreOffice\UNO\InstallPath")))
        return [folder / "soffice.exe" for folder in folders]
    if sys.platform == "darwin":
        program = "Applications/LibreOffice.app/Contents/MacOS/soffice"
        return [Path("/", program), Path.home() / program]
    return sorted(Path("/opt").glob("libreoffice*/program/soffice"), reverse=True)


def caution() -> Text | None:
    """A distribution's LibreOffice takes the first python3 on PATH for its own, and cannot load from there."""
    python = shutil.which("python3")
    if sys.platform != "linux" or not python or str(Path(python).parent) in os.defpath.split(os.pathsep):
        return None
    return Text(
        "Start LibreOffice from the desktop's menu. From this terminal it would find {python}, and TOB_ formulas could fail.",
        "请从桌面菜单启动 LibreOffice。若从此终端启动，它会找到 {python}，TOB_ 公式可能出错。",
        python=python,
    )


def default_profile() -> Path:
    """The folder that holds `user`. Every LibreOffice since version 4 calls it 4."""
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming", "LibreOffice", "4")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/LibreOffice/4"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "libreoffice", "4")


def create_profile(soffice: Path, profile: Path) -> None:
    """LibreOffice's first start, which would overwrite any macro library that was put there before it."""
    where = f"-env:UserInstallation={profile.resolve().as_uri()}"
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [str(soffice), where, "--headless", "--terminate_after_init"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_FIRST_START_SECONDS,
            check=False,
        )
