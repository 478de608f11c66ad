"""The four studies' template workbooks. A study is data (see `catalogue`), and this turns it into sheets."""

from xl_tobnn.analysis.names import with_suggestion
from xl_tobnn.atomic import PathLike
from xl_tobnn.errors import OptionError
from xl_tobnn.studies.page import new_book
from xl_tobnn.studies.templates import entry, guide
from xl_tobnn.studies.templates.catalogue import STUDIES
from xl_tobnn.studies.templates.draft import FAILED, Draft, Sheet
from xl_tobnn.studies.templates.simulation import simulate
from xl_tobnn.studies.templates.study import LANGUAGES, Data, Study
from xl_tobnn.text import Lang, Text, listed, shortened

__all__ = ["LANGUAGES", "STUDIES", "read_status", "study_named", "write_template"]

WORKINGS = Text("Workings", "计算过程")


def study_named(name: str) -> Study:
    if name not in STUDIES:
        unknown = Text(
            'There is no study "{name}". The studies are {names}.',
            "没有名为“{name}”的研究模板。现有的模板为 {names}。",
            name=shortened(name, 40),
            names=listed(STUDIES),
        )
        raise OptionError(with_suggestion(unknown, name, list(STUDIES)))
    return STUDIES[name]


def write_template(study: str, path: PathLike, lang: Lang, data: Data | None = None) -> None:
    """Writes the study's workbook, not yet calculated, around `data` or else its simulated sample."""
    plan = study_named(study)
    data = data or simulate(plan, lang)
    parts = [part for part in plan.parts if set(part.needs) <= set(data.keys)]
    with new_book(path, lang, plan.title) as book:
        first = book.page(guide.GUIDE)
        training, test = (
            book.page(name, landscape=len(data.columns) > 11) for name in (entry.DATA, plan.test_sheet)
        )
        settings = book.page(entry.SETTINGS)
        pages = [book.page(part.name, landscape=part.columns > 10) for part in parts]
        draft = Draft(book, plan, data, book.page(WORKINGS, hidden=True))
        guide.write_guide(draft, first, parts)
        entry.write_rows(draft, training, entry.DATA, data.training, test=False)
        entry.write_rows(draft, test, plan.test_sheet, data.test, test=True)
        guide.count_simulated_rows(draft)
        entry.write_settings(draft, settings)
        for part, page in zip(parts, pages, strict=True):
            sheet = Sheet(draft, page, part.name, part.columns)
            for block in part.blocks:
                block(sheet)
        guide.write_status(draft)


def read_status(path: PathLike) -> tuple[str, bool]:
    """What a calculated workbook's status line says, without its mark, and whether that is a failure."""
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        status = str(book.get_sheet_by_index(0).to_python()[1][0])
    return status[len(FAILED) :], status.startswith(FAILED)
