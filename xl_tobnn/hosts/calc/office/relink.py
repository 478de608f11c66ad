"""Excel saves a call to its add-in as [1]!TOB_X(…), which Calc cannot calculate."""

from __future__ import annotations

import re
from typing import Any

_TEXT_OR_LINK = re.compile(r'("[^"]*")|\[\d+\]!(?=TOB_)', re.IGNORECASE)
_FORMULAS = 16  # com.sun.star.sheet.CellFlags.FORMULA


def relink(document: Any) -> None:
    """Enters every such formula and defined name again without the prefix."""
    for owner in (document, *document.getSheets()):
        for name in owner.NamedRanges:
            if _bare(name.getContent()) != name.getContent():
                name.setContent(_bare(name.getContent()))
    for sheet in document.getSheets():
        for cell in sheet.queryContentCells(_FORMULAS).getCells():
            formula = cell.getFormula()
            bare = _bare(formula)
            if bare != formula and formula.startswith("{"):
                array = sheet.createCursorByRange(cell)
                array.collapseToCurrentArray()
                array.setArrayFormula(bare[1:-1])
            elif bare != formula:
                cell.setFormula(bare)


def _bare(formula: str) -> str:
    return _TEXT_OR_LINK.sub(lambda match: match[1] or "", formula)
