"""Training data: the complete rows of known_y and known_x, with each input's role settled."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xl_tobnn import limits
from xl_tobnn.analysis import derived
from xl_tobnn.analysis.layout import Input, Layout, Role, level_key
from xl_tobnn.analysis.names import find, locate, name_and_unit
from xl_tobnn.analysis.pairing import language, paired
from xl_tobnn.analysis.table import Data, Table
from xl_tobnn.analysis.training_options import TrainOptions
from xl_tobnn.errors import DataError, OptionError, speaking
from xl_tobnn.numerics.arrays import Floats, Ints, Mask, varies
from xl_tobnn.numerics.folds import row_units
from xl_tobnn.text import Lang, Text, listed

FEWEST_ROWS = 3


@dataclass(frozen=True)
class Samples:
    layout: Layout
    outputs: tuple[str, ...]
    outputs_headed: bool
    lang: Lang
    rows_given: int
    thin_groups: frozenset[int]  # levels of the `by` column that borrow from the pooled rows
    values: Floats  # (rows, inputs)
    y: Floats  # (rows, outputs)
    rows: Ints  # each row's position among those given

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Mask) -> "Samples":
        return replace(self, values=self.values[rows], y=self.y[rows], rows=self.rows[rows])

    @cached_property
    def features(self) -> Floats:
        return self.layout.encode(self.values)

    @property
    def groups(self) -> Ints:
        by = self.layout.by
        return np.zeros(len(self), np.intp) if by is None else self.values[:, by].astype(np.intp)

    def units(self, settings: TrainOptions) -> Ints:
        """Rows that no split may separate: those of one `cv=group:` label, or else with identical inputs."""
        column = fold_column(settings, self.layout.names)
        return row_units(self.features, None if column is None else self.values[:, column].astype(np.intp))


def fold_column(settings: TrainOptions, names: tuple[str, ...]) -> int | None:
    scheme, _, name = settings.cv.partition(":")
    return _column(name, names) if scheme == "group" else None


def _column(name: str, names: tuple[str, ...]) -> int:
    """A column by name or, failing that, by its number from 1."""
    if name.isdecimal() and find(name, names) is None and 1 <= int(name) <= len(names):
        return int(name) - 1
    return locate(name, names, "known_x")


def prepare(x: Data, y: Data, settings: TrainOptions) -> Samples:
    y_table, x_table = paired(settings, known_y=y, known_x=x)
    lang = language(settings, y_table, x_table)
    with speaking(lang):
        _refuse_output_as_input(x_table, y_table)
        layout, values = _read_inputs(x_table, settings)
        outputs = y_table.numbers()
        gaps = np.isnan(np.hstack([values, outputs]))
        complete = ~gaps.any(axis=1)
        entered = np.flatnonzero(~gaps.all(axis=1))
        _refuse_too_few(complete, gaps[entered], (*layout.names, *y_table.names))
        layout, values = _with_levels_present(layout, values[complete])
        limits.COLUMNS.check(
            len(layout.features), Text("Check categorical= and by=.", "请检查 categorical= 和 by=。")
        )
        limits.CELLS.check(len(layout.features) * len(values))
        if not varies(values[:, list(layout.candidates)]).any():
            raise DataError(
                Text(
                    "No input in known_x varies, so there is nothing to learn from.",
                    "known_x 中没有任何会变化的输入变量，无法建模。",
                )
            )
    sizes = [] if layout.by is None else np.bincount(values[:, layout.by].astype(np.intp)).tolist()
    thin = frozenset(level for level, size in enumerate(sizes) if size < settings.borrow)
    return Samples(
        layout,
        y_table.names,
        y_table.headed,
        lang,
        len(entered),
        thin,
        values,
        outputs[complete],
        np.flatnonzero(complete),
    )


def _refuse_output_as_input(x_table: Table, y_table: Table) -> None:
    if x_table.headed and y_table.headed:
        inputs = set(map(name_and_unit, x_table.names))
        for position, name in enumerate(y_table.names):
            if (
                name_and_unit(name) in inputs
                and y_table.cells[:, position].tolist() in x_table.cells.T.tolist()
            ):
                raise DataError(
                    Text(
                        '"{name}" is in both known_y and known_x, so it would predict itself. Take it out of known_x.',
                        "“{name}”同时出现在 known_y 和 known_x 中，会变成用自己预测自己。请把它从 known_x 中去掉。",
                        name=name,
                    )
                )


def _read_inputs(table: Table, settings: TrainOptions) -> tuple[Layout, Floats]:
    names = table.names
    roles: dict[int, Role] = {}
    if (fold := fold_column(settings, names)) is not None:
        roles[fold] = "fold"
    roles |= {_column(name, names): "category" for name in settings.categorical}
    if settings.by:
        roles[_column(settings.by, names)] = "by"
    inputs = [Input(name, roles.get(position, "number")) for position, name in enumerate(names)]
    inputs = _with_derived(inputs, settings.derived)
    values = np.full((len(table), len(inputs)), np.nan)
    numeric = [position for position, column in enumerate(inputs) if column.role == "number"]
    values[:, numeric] = _numbers(table, numeric)
    for position in roles:
        levels, values[:, position] = _coded(table.labels(position))
        inputs[position] = replace(inputs[position], levels=levels)
    layout = Layout(tuple(inputs), table.headed)
    return layout, _with_derived_values(layout, values, table)


def _numbers(table: Table, columns: list[int]) -> Floats:
    values, unusable = table.read_numbers(columns)
    if unusable.any():
        row, at = np.argwhere(unusable)[0]
        complaint = table.complaint(row, columns[at])
        if np.isnan(values[:, at]).all():
            complaint += Text(
                "If the column holds labels, name it in categorical= or by=.",
                "如果该列是类别，请在 categorical= 或 by= 中指明。",
            )
        raise DataError(complaint)
    return values


def _coded(labels: list[str | None]) -> tuple[tuple[str, ...], Floats]:
    """The levels in order of appearance, each as first spelt, and every row's position among them."""
    spellings = {level_key(label): label for label in reversed(dict.fromkeys(labels)) if label is not None}
    keys = dict.fromkeys(level_key(label) for label in dict.fromkeys(labels) if label is not None)
    positions = {key: position for position, key in enumerate(keys)}
    codes = [np.nan if label is None else positions[level_key(label)] for label in labels]
    return tuple(spellings[key] for key in keys), np.array(codes, dtype=np.float64)


def _with_derived(inputs: list[Input], definitions: tuple[str, ...]) -> list[Input]:
    formulas = {}
    for definition in definitions:
        name, _, formula = definition.partition("=")
        position = find(name, [column.name for column in inputs])
        if position is None:
            position = len(inputs)
            inputs.append(Input(name, supplied=False))
        formulas[position] = formula
    names = [column.name for column in inputs]
    for position, formula in formulas.items():
        tree = derived.parse(formula, names)
        sources = derived.sources(tree)
        if not sources or any(inputs[at].is_label for at in (position, *sources)):
            raise OptionError(
                Text(
                    'The derived input "{name}" must be a number calculated from other numeric inputs.',
                    "派生变量“{name}”必须是由其他数值型输入算出的数值。",
                    name=names[position],
                )
            )
        inputs[position] = replace(inputs[position], role="derived", formula=tree)
    return inputs


def _with_derived_values(layout: Layout, values: Floats, table: Table) -> Floats:
    try:
        values = layout.completed(values)
    except ValueError:
        raise OptionError(
            Text(
                "The formulas in derived= refer to each other in a circle.", "derived= 中的公式存在循环引用。"
            )
        ) from None
    for position in layout.derivation_order:
        if layout.inputs[position].supplied:
            supplied, calculated = table.read_numbers([position])[0][:, 0], values[:, position]
            # Far more than rounding explains means that the column was defined another way.
            typical = (
                np.median(np.abs(calculated[~np.isnan(calculated)])) if np.isfinite(calculated).any() else 0
            )
            apart = np.abs(supplied - calculated) > 0.05 * np.maximum(np.abs(calculated), typical)
            if apart.any():
                row = int(np.argmax(apart))
                disagreement = Text(
                    "holds {supplied:.6g}, but its formula in derived= gives {calculated:.6g}. Correct the one that is wrong.",
                    "是 {supplied:.6g}，而 derived= 中的公式算出 {calculated:.6g}。请更正其中有误的一方。",
                    supplied=supplied[row],
                    calculated=calculated[row],
                )
                raise DataError(table.place(row, position) + disagreement)
    return values


def _with_levels_present(layout: Layout, values: Floats) -> tuple[Layout, Floats]:
    """Forgets levels that only incomplete rows had."""
    inputs = list(layout.inputs)
    for position in layout.positions("category", "by", "fold"):
        present, values[:, position] = np.unique(values[:, position], return_inverse=True)
        inputs[position] = replace(
            inputs[position], levels=tuple(inputs[position].levels[int(i)] for i in present)
        )
    return replace(layout, inputs=tuple(inputs)), values


def _refuse_too_few(complete: Mask, gaps: Mask, names: tuple[str, ...]) -> None:
    if complete.sum() >= FEWEST_ROWS:
        return
    message = Text(
        "Training needs at least {fewest} complete rows, and there are {count}.",
        "训练至少需要 {fewest} 行完整数据，现只有 {count} 行。",
        fewest=FEWEST_ROWS,
        count=complete.sum(),
    )
    counts = gaps.sum(axis=0)
    if counts.any():
        worst = [names[at] for at in np.flatnonzero(counts == counts.max())[:5]]
        message += Text("Most blanks are in {names}.", "空缺最多的列是 {names}。", names=listed(worst))
    raise DataError(message)
