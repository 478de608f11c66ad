"""A model's input columns, and how their cells become the numbers that a network reads.

`values` has a column per input, with a label stored as the position of its level.
`features` has a column per number and a 0/1 column per level.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from graphlib import TopologicalSorter
from typing import Literal

import numpy as np

from xl_tobnn.analysis import derived
from xl_tobnn.analysis.cells import plain, to_label, to_number
from xl_tobnn.errors import OptionError
from xl_tobnn.numerics.arrays import Floats, Ints, Mask
from xl_tobnn.text import Text, listed

Role = Literal["number", "derived", "category", "by", "fold"]


@dataclass(frozen=True)
class Input:
    name: str
    role: Role = "number"
    levels: tuple[str, ...] = ()
    formula: derived.Tree = None
    supplied: bool = True  # False for a derived input that was not a column of known_x

    @property
    def is_label(self) -> bool:
        return self.role in ("category", "by", "fold")

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {level_key(level): position for position, level in enumerate(self.levels)}

    def position_of(self, label: str) -> int | None:
        return self._positions.get(level_key(label))


@lru_cache(maxsize=4096)
def level_key(label: str) -> str:
    """Labels that differ only in case, width, spacing or as "1.0" from 1 are one level."""
    number = to_number(label) if "." in label and not label.strip("0123456789").strip(".") else None
    whole = number is not None and number.is_integer()
    return "".join(plain(to_label(number) or label if whole else label).casefold().split())


@dataclass(frozen=True)
class Layout:
    inputs: tuple[Input, ...]
    headed: bool

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.inputs)

    def positions(self, *roles: Role) -> list[int]:
        return [position for position, column in enumerate(self.inputs) if column.role in roles]

    @cached_property
    def by(self) -> int | None:
        return next(iter(self.positions("by")), None)

    def group_named(self, label: str) -> int:
        """The position of the level that a group= option names."""
        if self.by is None:
            raise OptionError(
                Text(
                    "group= chooses among the groups of by=, and there are none.",
                    "group= 用于选择 by= 的某一组，但此处没有分组。",
                )
            )
        column = self.inputs[self.by]
        position = column.position_of(label)
        if position is None:
            raise OptionError(
                Text(
                    'There is no group "{label}". The groups are {groups}.',
                    "没有“{label}”组。现有的组为：{groups}。",
                    label=label,
                    groups=listed(column.levels[:12]),
                )
            )
        return position

    def about_group_means(self, values: Floats, columns: Floats) -> Floats:
        """`columns` (rows, any) less their means within each row's group, or within all rows without `by`."""
        groups = np.zeros(len(values), np.intp) if self.by is None else values[:, self.by].astype(np.intp)
        centred = columns.copy()
        for group in np.unique(groups):
            # From one of its own rows first, so that what is constant in a group becomes exactly zero.
            shifted = columns[groups == group] - columns[np.argmax(groups == group)]
            centred[groups == group] = shifted - shifted.mean(axis=0)
        return centred

    def sd_within_groups(self, values: Floats, columns: Floats) -> Floats:
        """(any,): the pooled SD of `columns`, which leaves out the differences between groups."""
        groups = 1 if self.by is None else len(np.unique(values[:, self.by]))
        squares = (self.about_group_means(values, columns) ** 2).sum(axis=0)
        return np.asarray(np.sqrt(squares / max(1, len(values) - groups)))

    @cached_property
    def candidates(self) -> tuple[int, ...]:
        """The inputs that a model can use, screen and report on."""
        return tuple(self.positions("number", "derived", "category"))

    @cached_property
    def features(self) -> tuple[tuple[int, int | None], ...]:
        """For each feature, its input's position and, for a label, its level's."""
        return tuple(
            (position, level)
            for position, column in enumerate(self.inputs)
            if column.role != "fold"
            for level in (range(len(column.levels)) if column.is_label else [None])
        )

    @cached_property
    def feature_inputs(self) -> Ints:
        return np.array([position for position, _ in self.features], dtype=np.intp)

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(
            self.names[at] if level is None else f"{self.names[at]}={self.inputs[at].levels[level]}"
            for at, level in self.features
        )

    @cached_property
    def measured(self) -> Mask:
        """The features that are numbers, not levels."""
        return np.array([level is None for _, level in self.features])

    def features_of(self, inputs: Iterable[int]) -> Mask:
        return np.isin(self.feature_inputs, list(inputs))

    @cached_property
    def derivation_order(self) -> tuple[int, ...]:
        """Derived inputs, each after those it is calculated from. A cycle raises ValueError."""
        graph = {at: derived.sources(self.inputs[at].formula) for at in self.positions("derived")}
        return tuple(at for at in TopologicalSorter(graph).static_order() if at in graph)

    def needed_for(self, inputs: Iterable[int]) -> list[int]:
        """The inputs to be entered so that these are known: derived ones give way to their sources."""
        needed = set(inputs)
        for position in reversed(self.derivation_order):
            if position in needed:
                needed = (needed - {position}) | derived.sources(self.inputs[position].formula)
        return sorted(needed)

    def completed(self, values: Floats) -> Floats:
        """`values` with every derived input calculated afresh, so that no row is impossible."""
        if self.derivation_order:
            values = values.copy()
            for position in self.derivation_order:
                values[:, position] = derived.evaluate(self.inputs[position].formula, values)
        return values

    def encode(self, values: Floats) -> Floats:
        """(rows, inputs) to (rows, features). A blank stays NaN."""
        values = self.completed(values)
        if self._is_plain:
            return values
        features = values[:, self.feature_inputs]
        levels = np.array([level for _, level in self.features if level is not None])
        labels = features[:, ~self.measured]
        features[:, ~self.measured] = np.where(np.isnan(labels), np.nan, labels == levels)
        return features

    @cached_property
    def _is_plain(self) -> bool:
        return not any(column.is_label for column in self.inputs)
