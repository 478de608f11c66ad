"""Buttons that make something of a model: What-if, Check drift and Export."""

from xl_tobnn.commands import steps
from xl_tobnn.commands.choosing import ask_model
from xl_tobnn.commands.documents import WORKBOOKS, ask_new_file
from xl_tobnn.commands.steps import Context, Steps
from xl_tobnn.text import Text


def what_if(context: Context) -> Steps[None]:
    yield from ask_model(context.store)


def drift(context: Context) -> Steps[None]:
    yield from ask_model(context.store)


def export(context: Context) -> Steps[None]:
    from xl_tobnn.studies.export import export as write

    model = (yield from ask_model(context.store)).model
    default = Text("{name} predictor.xlsx", "{name}预测表.xlsx", name=model.name).say(context.lang)
    path = yield from ask_new_file(Text("Export", "导出预测表"), WORKBOOKS, default)
    write(model, path)
    yield steps.OpenFile(path)
