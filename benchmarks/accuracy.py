"""The default model's accuracy, interval coverage and training time, beside its peers.

usage: python benchmarks/accuracy.py FOLDER [--no-times]

FOLDER holds CSV files and sets.json, a list of {"file", "inputs", "outputs"}. If it also holds peers.csv (file, output,
then each peer's cross-validated RMSE on the same folds), that is used; otherwise the scikit-learn peers are scored here.
"""

import json
import sys
import warnings
from pathlib import Path

import timing  # isort: skip

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor

import xl_tobnn as tob

LEVEL = 0.9
SMALL, LARGE = 120, 500


def peers(inputs):
    mlp = MLPRegressor(activation="tanh", solver="lbfgs", max_iter=300, random_state=0)
    grid = {"hidden_layer_sizes": [(4,), (12,)], "alpha": [0.01, 0.3, 3]}
    signal = ConstantKernel() * Matern([inputs**0.5] * inputs, (0.05, 1000), nu=2.5)
    return {
        "mean": DummyRegressor(),
        "ols": LinearRegression(),
        "ridge": RidgeCV(np.logspace(-3, 3, 25)),
        "mlp_default": MLPRegressor(random_state=0),
        "mlp_tuned": GridSearchCV(
            mlp, grid, cv=KFold(3, shuffle=True, random_state=0), scoring="neg_mean_squared_error"
        ),
        "forest": RandomForestRegressor(random_state=0),
        "gp": GaussianProcessRegressor(signal + WhiteKernel(0.1, (1e-6, 10))),
    }


def held_out_rows(rows):
    deals = [np.random.RandomState(seed).permutation(rows) % 5 for seed in range(4 if rows <= SMALL else 1)]
    return [deal == fold for deal in deals for fold in range(5)]


def peer_prediction(name, x, y, new_x):
    centre, scale = x.mean(axis=0), np.where(np.ptp(x, axis=0), x.std(axis=0), 1)
    fitted = peers(x.shape[1])[name].fit((x - centre) / scale, (y - y.mean()) / y.std())
    return fitted.predict((new_x - centre) / scale) * y.std() + y.mean()


def peer_errors(x, y):
    """RMSE: a row per output and a column per peer."""

    def rmse(name, column):
        errors = [
            peer_prediction(name, x[~out], column[~out], x[out]) - column[out]
            for out in held_out_rows(len(x))
        ]
        return np.sqrt(np.mean(np.concatenate(errors) ** 2))

    return pd.DataFrame({name: [rmse(name, column) for column in y.T] for name in peers(1)})


def regression_width(x, y, new_x):
    """Of linear regression's textbook prediction interval, (new rows, outputs)."""
    known, new = (
        np.c_[np.ones(len(rows)), (rows - x.mean(axis=0)) / (x.std(axis=0) + 1e-30)] for rows in (x, new_x)
    )
    inverse, free = np.linalg.pinv(known, 1e-10), max(1, len(x) - np.linalg.matrix_rank(known))
    variance = ((y - known @ (inverse @ y)) ** 2).sum(axis=0) / free
    return (
        2
        * stats.t.ppf((1 + LEVEL) / 2, free)
        * np.sqrt(np.outer(1 + ((new @ inverse) ** 2).sum(axis=1), variance))
    )


def cross_validate(x, y):
    """Per output: RMSE, the share of rows covered, and the mean width over linear regression's."""
    parts = []
    for out in held_out_rows(len(x)):
        forecast = tob.train(x=x[~out], y=y[~out]).forecast(x[out])
        lower, upper = forecast.bounds(LEVEL)
        covered = (lower <= y[out]) & (y[out] <= upper)
        parts.append(
            [
                (forecast.values - y[out]) ** 2,
                covered,
                upper - lower,
                regression_width(x[~out], y[~out], x[out]),
            ]
        )
    squared, covered, width, theirs = np.concatenate(parts, axis=1).mean(axis=1)
    return np.sqrt(squared), covered, width / theirs


def training_times(x, y):
    """Ours, validation included, and the peer's, on the first fold's training rows."""
    known = ~held_out_rows(len(x))[0]
    x, y = x[known], y[known]
    name, repeats = ("mlp_tuned", 3) if len(known) <= SMALL else ("gp", 1)
    theirs = timing.seconds(lambda: [peer_prediction(name, x, column, x[:1]) for column in y.T], repeats)
    return timing.seconds(lambda: tob.train(x=x, y=y), repeats), theirs


def main(folder, timed):
    warnings.simplefilter("ignore")  # the peers warn of every fit that stops early
    published = (
        pd.read_csv(folder / "peers.csv", index_col=[0, 1]) if (folder / "peers.csv").exists() else None
    )
    sets, times = {}, {"small": [], "large": []}
    print("| Set | Rows | Ratio | Best peer's ratio | Covered | Width |\n|---|--:|--:|---|--:|--:|")
    for entry in json.loads((folder / "sets.json").read_text(encoding="utf-8")):
        table = pd.read_csv(folder / entry["file"])
        x, y = (table[entry[side]].to_numpy(float) for side in ("inputs", "outputs"))
        errors = (
            peer_errors(x, y) if published is None else published.loc[entry["file"]].loc[entry["outputs"]]
        )
        rmse, covered, width = cross_validate(x, y)
        ratios = errors.assign(ours=rmse).div(errors.min(axis=1), axis=0).apply(stats.gmean)
        sets[entry["file"]] = found = {**ratios, "covered": covered.mean(), "width": stats.gmean(width)}
        best = ratios.drop("ours").idxmin()
        print(
            f"| {Path(entry['file']).stem} | {len(x)} | {found['ours']:.2f} | {best} {ratios[best]:.2f} "
            f"| {found['covered']:.0%} | {found['width']:.2f} |",
            flush=True,
        )
        if timed and not SMALL < len(x) <= LARGE:
            times["small" if len(x) <= SMALL else "large"].append(training_times(x, y))
    sets = pd.DataFrame(sets).T
    overall = sets.drop(columns=["covered", "width"]).apply(stats.gmean).sort_values()
    print(f"\nOur median ratio: {sets.ours.median():.3f}")
    print("Accuracy ratio:", ", ".join(f"{name} {ratio:.3f}" for name, ratio in overall.items()))
    print(
        f"Covered at level={LEVEL}: {sets.covered.mean():.1%}. Mean width: {sets.width.mean():.2f} of regression's.\n"
    )
    jobs = {
        "small": (f"Sets of up to {SMALL} rows", "grid-searched MLP"),
        "large": (f"Sets over {LARGE} rows", "Gaussian process"),
    }
    timing.show([timing.Race(*jobs[size], *stats.gmean(pairs), 2) for size, pairs in times.items() if pairs])


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--no-times" not in sys.argv)
