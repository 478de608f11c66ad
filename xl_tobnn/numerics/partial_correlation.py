"""Partial correlations: r between what is left of an input and of an output after regression on controls."""

from dataclasses import dataclass

import numpy as np

from xl_tobnn.numerics.arrays import Floats, Ints, varies
from xl_tobnn.numerics.dependence import EXACT, LEAST_TOLERANCE, Columns
from xl_tobnn.numerics.ranks import centred_ranks

Relations = dict[int, list[int]]


@dataclass(frozen=True)
class Partials:
    """`r` is (inputs, outputs), NaN where undefined, with df = rows − 2 − independent controls.

    `relations` gives each determined column the columns that determine it. Columns are numbered through
    the inputs, then the outputs, then the controls.
    """

    r: Floats
    df: int
    relations: Relations


def partial_matrix(x: Floats, y: Floats) -> Floats:
    """(inputs, outputs): each input given all the others, NaN where undefined."""
    return partials(x, y).r


def partials(x: Floats, y: Floats, controls: Floats | None = None, *, ranked: bool = False) -> Partials:
    """On complete rows. Without `controls`, each input is controlled for the other inputs.

    `ranked` replaces every column by its average ranks first. A control that is constant, or that other
    controls determine, adds nothing, so it is left out and costs no degree of freedom.
    """
    r = np.full((x.shape[1], y.shape[1]), np.nan)
    held = x if controls is None else controls
    df = len(x) - 2 - max(0, held.shape[1] - (controls is None))
    if df < 1 < len(x):
        df = len(x) - 2 - max(0, int(varies(held).sum()) - (controls is None))
    if df < 1:
        return Partials(r, df, {})
    raw = np.concatenate([x.T, y.T] if controls is None else [x.T, y.T, controls.T]).T
    inputs, outputs, given = np.split(np.arange(raw.shape[1]), np.cumsum(r.shape))

    def solve(values: Floats, least: float) -> Partials:
        if controls is None:
            return _given_each_other(Columns(values), inputs, outputs, least)
        return _given_controls(Columns(values), inputs, outputs, given, least)

    found = solve(centred_ranks(raw) if ranked else raw, LEAST_TOLERANCE)
    if not ranked:
        return found
    # Ranking bends a linear relation out of sight, but the column is still not free to vary.
    hidden = {column: sources for column, sources in solve(raw, EXACT).relations.items() if column < len(r)}
    found.r[list(hidden)] = np.nan
    return Partials(found.r, found.df, found.relations | hidden)


def _given_each_other(columns: Columns, inputs: Ints, outputs: Ints, least: float) -> Partials:
    """r² = c / (c + SSE), where c is the rise in SSE when that input leaves the full regression."""
    basis, relations = columns.entangled(inputs, least)
    fit = columns.fit(basis, outputs)
    left = fit.contributions + fit.tolerance
    spent = columns.negligible(outputs, left, columns.rounding[outputs], len(basis) - 1, EXACT)
    r = np.full((len(inputs), len(outputs)), np.nan)
    r[basis] = np.sign(fit.weights) * np.sqrt(fit.contributions / np.where(spent, np.nan, left))
    r[list(relations)] = np.nan
    for i in np.flatnonzero(spent.any(axis=0) & columns.varying[outputs]).tolist():
        relations[int(outputs[i])] = columns.sources(fit, i)
    return Partials(r, columns.rows - 1 - max(1, len(basis)), relations)


def _given_controls(columns: Columns, inputs: Ints, outputs: Ints, controls: Ints, least: float) -> Partials:
    basis = columns.independent(controls, least)[0]
    a, b = columns.fit(basis, inputs), columns.fit(basis, outputs)
    relations = columns.determined(a, inputs, least)
    spent = columns.negligible(outputs, b.tolerance, columns.rounding[outputs], len(basis), EXACT)
    squares = np.outer(
        np.where(columns.varying[inputs], a.tolerance, np.nan), np.where(spent, np.nan, b.tolerance)
    )
    squares[list(relations)] = np.nan
    for i in np.flatnonzero(spent & columns.varying[outputs]).tolist():
        relations[int(outputs[i])] = columns.sources(b, i)
    r = np.clip(a.residuals.T @ b.residuals / np.sqrt(squares), -1, 1)
    return Partials(r, columns.rows - 2 - len(basis), relations)
