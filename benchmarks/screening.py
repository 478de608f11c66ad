"""Screening through the Python API, beside scipy, pandas, pingouin and statsmodels, on simulated data.

Each race first checks that both sides give the same numbers.
"""

from timing import Race, seconds, show  # isort: skip

import numpy as np
import pandas as pd
import pingouin
import statsmodels.api as sm
from scipy import stats

import xl_tobnn as tob

rng = np.random.default_rng(0)


def race(job, peer, ours, theirs, target, repeats=5):
    np.testing.assert_allclose(np.squeeze(ours()), np.squeeze(theirs()), rtol=1e-6, atol=1e-9, err_msg=job)
    return Race(job, peer, seconds(ours, repeats), seconds(theirs, repeats), target)


def r_and_p(result):
    return np.array([result.r, result.p])


def with_blanks(values):
    return np.where(rng.random(values.shape) < 0.02, np.nan, values)


def pair_by_pair(test, x, y, **options):
    return np.array([test(column, y, **options)[:2] for column in x.T]).T


def spearman_races():
    x, y = rng.normal(size=(100_000, 20)), rng.normal(size=100_000)
    for kind, a, b in [("", x, y), (", two decimals", x.round(2), y.round(2))]:
        yield race(
            f"Spearman, 100,000 rows, 20 × 1{kind}",
            "scipy spearmanr",
            lambda a=a, b=b: r_and_p(tob.spearman(x=a, y=b)),
            lambda a=a, b=b: np.array(stats.spearmanr(a, b))[:, :-1, -1],
            2,
        )
        yield race(
            f"Spearman, 100,000 rows, all 20 × 20{kind}",
            "scipy spearmanr",
            lambda a=a: r_and_p(tob.spearman(x=a, y=a)),
            lambda a=a: np.array(stats.spearmanr(a)),
            2,
        )
    gaps, y_gaps = with_blanks(x), with_blanks(y)
    yield race(
        "Spearman, 100,000 rows, 20 × 1, 2% blank",
        "scipy spearmanr, each pair",
        lambda: r_and_p(tob.spearman(x=gaps, y=y_gaps)),
        lambda: pair_by_pair(stats.spearmanr, gaps, y_gaps, nan_policy="omit"),
        2,
        repeats=2,
    )
    yield race(
        "Spearman, 100,000 rows, all 20 × 20, 2% blank",
        "pandas corr",
        lambda: tob.spearman(x=gaps, y=gaps).r,
        lambda: pd.DataFrame(gaps).corr("spearman"),
        2,
        repeats=1,
    )
    wide = rng.normal(size=(300, 1000))
    yield race(
        "Spearman, 300 rows, 1,000 × 1",
        "scipy spearmanr",
        lambda: r_and_p(tob.spearman(x=wide, y=y[:300])),
        lambda: np.array(stats.spearmanr(wide, y[:300]))[:, :-1, -1],
        2,
    )
    yield race(
        "Pearson, 100,000 rows, all 20 × 20, 2% blank",
        "pandas corr",
        lambda: tob.pearson(x=gaps, y=gaps).r,
        lambda: pd.DataFrame(gaps).corr(),
        2,
    )


def partial_races():
    data = pd.DataFrame(rng.normal(size=(40, 13)), columns=[*"abcdefghijkl", "y"])
    x, y = data.drop(columns="y"), data[["y"]]

    def loop(method):
        rows = [
            pingouin.partial_corr(data, x=name, y="y", covar=list(x.columns.drop(name)), method=method)
            for name in x
        ]
        return pd.concat(rows)[["r", "p_val"]].to_numpy().T

    for method in ("pearson", "spearman"):
        yield race(
            f"Partial r and p ({method}), 40 rows, 12 inputs",
            "pingouin partial_corr, each input",
            lambda method=method: r_and_p(tob.partial(x=x, y=y, method=method)),
            lambda method=method: loop(method),
            20,
            repeats=20,
        )


def stepwise_race():
    x = rng.normal(size=(280, 20))
    y = x[:, :6].sum(axis=1) + rng.normal(size=280)

    def fit(columns):
        return sm.OLS(y, sm.add_constant(x[:, columns])).fit()

    def forward():
        kept = []
        while True:
            p, best = min((fit([*kept, i]).pvalues[-1], i) for i in range(20) if i not in kept)
            if p >= 0.05:
                return np.bincount(kept, fit(kept).params[1:], 20)
            kept.append(best)

    yield race(
        "Stepwise, 280 rows, 20 inputs",
        "statsmodels OLS, each candidate",
        lambda: tob.stepwise(x=x, y=y).coefficients,
        forward,
        2,
    )


show([*spearman_races(), *partial_races(), *stepwise_race()])
