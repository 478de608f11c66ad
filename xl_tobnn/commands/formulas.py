"""Buttons that enter a live formula: Screen inputs, Predict and Optimise."""

from xl_tobnn.analysis.cells import Grid
from xl_tobnn.commands import steps
from xl_tobnn.commands.cells import (
    ask_block,
    ask_data,
    ask_room,
    checked,
    enter_formula,
    read,
    selected_table,
)
from xl_tobnn.commands.choosing import ask_model
from xl_tobnn.commands.defined_names import quoted
from xl_tobnn.commands.places import Place
from xl_tobnn.commands.steps import Context, Steps
from xl_tobnn.sheet.dispatch import call
from xl_tobnn.text import Text

_NEW_X = Text(
    "Select the rows to predict, with their header row. Columns are matched by name.",
    "请选择要预测的数据，包括表头行。各列按名称匹配。",
)


def screen(function: str, context: Context) -> Steps[None]:
    y, x = yield from ask_data(for_formula=True)
    first: Grid = yield from read(y)
    known_x = yield from read(x)
    if function == "TOB_MIV":
        first = checked(call("TOB_TRAIN", first, known_x, store=context.store))
    table = checked(call(function, first, known_x, "show=table", store=context.store))
    around: Place = yield steps.Region(y)
    room = yield from ask_room(len(table), len(table[0]), y.at(y.bounds.span(around.bounds)), y, x)
    arguments = f"{y.reference(room.sheet)},{x.reference(room.sheet)}"
    if function == "TOB_MIV":
        arguments = f"TOB_TRAIN({arguments}),{x.reference(room.sheet)}"
    yield from enter_formula(room, f'={function}({arguments},"show=table")')


def predict(context: Context) -> Steps[None]:
    table = yield from selected_table()
    chosen = yield from ask_model(context.store)
    new_x = yield from ask_block(_NEW_X, None if chosen.cell and table and table.bounds.is_cell else table)
    rows = yield from read(new_x)
    result = checked(call("TOB_PREDICT", chosen.model, rows, "show=all", store=context.store))
    # As tall as the selection, so that rows filled in later get predictions too.
    room = yield from ask_room(len(rows), len(result[0]), new_x, new_x, *filter(None, [chosen.cell]))
    model = yield from chosen.reference(room.sheet)
    yield from enter_formula(room, f'=TOB_PREDICT({model},{new_x.reference(room.sheet)},"show=all")')


def optimise(context: Context) -> Steps[None]:
    table = yield from selected_table()
    chosen = yield from ask_model(context.store)
    model = chosen.model
    goals = yield steps.AskText(
        Text(
            "The goals, such as {y}>=80, or max {y}. Separate several with semicolons.",
            "请输入目标，如 {y}>=80 或 max {y}。多个目标用分号分隔。",
            y=model.outputs[0],
        ),
        f"max {model.outputs[0]}",
    )
    limits = yield steps.AskText(
        Text(
            "Inputs to lock or limit, such as {x}=12 or {x}<=15. Leave it empty for none.",
            "请输入要固定或限制的输入变量，如 {x}=12 或 {x}<=15。没有则留空。",
            x=model.inputs[-1],
        )
    )
    result = checked(call("TOB_OPTIMIZE", model, goals, limits or None, store=context.store))
    room = yield from ask_room(len(result), len(result[0]), table, *filter(None, [chosen.cell]))
    arguments = [(yield from chosen.reference(room.sheet)), *map(quoted, filter(None, [goals, limits]))]
    yield from enter_formula(room, f"=TOB_OPTIMIZE({','.join(arguments)})")
