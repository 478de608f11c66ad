"""What is fixed in the add-in at install time. Nothing in a workbook or its folder can change it."""

from dataclasses import dataclass
from pathlib import Path

from xl_tobnn import __version__
from xl_tobnn.text import Lang

ADDIN_FILE = "xl_tobnn.xlam"


@dataclass(frozen=True)
class Setup:
    python: str  # as the command line spells it, which may be the short 8.3 form
    dll_folder: str
    xlwings_version: str
    lang: Lang
    user_site: bool = False  # installed with pip --user, which -I would hide
    version: str = __version__

    @property
    def command_line(self) -> str:
        """Python is started directly: through cmd.exe, a failed start would hang Excel for two minutes.

        Either set of flags ignores PYTHON* variables and keeps the current folder off sys.path.
        """
        flags = "-E -P" if self.user_site else "-I"
        return f'"{self.python}" {flags} -m xl_tobnn.hosts.excel $(CLSID) {self.lang} {self.version}'

    def dll(self, bits: int) -> Path:
        return Path(self.dll_folder, f"xlwings{bits}-{self.xlwings_version}.dll")
