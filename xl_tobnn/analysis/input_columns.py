"""The columns of known_x as numbers, labels and derived inputs, for training and for screening alike."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from xl_tobnn.analysis import derived
from xl_tobnn.analysis.layout import Input, Layout, Role, level_key
from xl_tobnn.analysis.names import find, locate
from xl_tobnn.analysis.table import Table
from xl_tobnn.errors import DataError, OptionError
from xl_tobnn.numerics.arrays import Floats
from xl_tobnn.text import Text


def column_named(name: str, names: tuple[str, ...]) -> int:
    """A column by name or, failing that, by its number from 1."""
    if name.isdecimal() and find(name, names) is None and 1 <= int(name) <= len(names):
        return int(name) - 1
    return locate(name, names, "known_x")


def roles_in(
    names: tuple[str, ...], by: str | None, categorical: Iterable[str], fold: int | None = None
) -> dict[int, Role]:
    """The role of each label column, by its position."""
    roles: dict[int, Role] = {} if fold is None else {fold: "fold"}
    roles |= {column_named(name, names): "category" for name in categorical}
    if by:
        roles[column_named(by, names)] = "by"
    return roles


def read_inputs(table: Table, roles: dict[int, Role], definitions: tuple[str, ...]) -> tuple[Layout, Floats]:
    """The layout and its values (rows, inputs), NaN for blanks. `definitions` are those of derived=."""
    inputs = [Input(name, roles.get(position, "number")) for position, name in enumerate(table.names)]
    inputs = _with_derived(inputs, definitions)
    values = np.full((len(table), len(inputs)), np.nan)
    numeric = [position for position, column in enumerate(inputs) if column.role == "number"]
    values[:, numeric] = numbers_in(table, numeric)
    for position in roles:
        levels, values[:, position] = _coded(table.labels(position))
        inputs[position] = replace(inputs[position], levels=levels)
    layout = Layout(tuple(inputs), table.headed)
    return layout, _with_derived_values(layout, values, table)


def numbers_in(table: Table, columns: Sequence[int]) -> Floats:
    values, unusable = table.read_numbers(columns)
    if unusable.any():
        row, at = np.argwhere(unusable)[0].tolist()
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
