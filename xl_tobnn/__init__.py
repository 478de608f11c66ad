"""Variable screening and BP neural networks, in Python and as spreadsheet formulas."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `tobnn --help` and a first prediction start quickly.
_EXPORTS = {
    "errors": [
        "CellError", "DataError", "FileError", "LimitError", "ModelError", "OptionError", "TobError",
        "TrainingError", "UndefinedError",
    ],
    "analysis.model": ["Model", "load"],
    "analysis.training": ["train"],
    "analysis.correlation": ["pearson", "spearman"],
    "analysis.partial_correlation": ["partial"],
    "analysis.grey": ["grey"],
    "analysis.stepwise": ["stepwise"],
    "analysis.score": ["score"],
    "analysis.impact": ["miv"],
    "analysis.size_search": ["search"],
    "analysis.comparison": ["compare"],
    "analysis.target_seeking": ["optimize"],
    "analysis.profiles": ["profile"],
    "analysis.drift": ["drift"],
    "sheet.dispatch": ["call"],
    "files.reader": ["read"],
    "studies.export": ["export"],
    "studies.report": ["report"],
    "hosts.batch.run": ["run"],
}  # fmt: skip
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
