"""Fits the default model on all rows, and afresh without each fold."""

from dataclasses import dataclass

import numpy as np

from xl_tobnn.numerics.arrays import Floats, Ints
from xl_tobnn.numerics.folds import random_folds
from xl_tobnn.numerics.network import Network, Predictor
from xl_tobnn.numerics.scaling import fit_scaler


@dataclass(frozen=True)
class Ensemble:
    predictor: Predictor
    folds: Ints | None
    held_out: Floats | None


def fit_ensemble(x: Floats, y: Floats, *, units: Ints, seed: int, validate: bool) -> Ensemble:
    predictor = _fit(x, y, seed)
    if not validate:
        return Ensemble(predictor, None, None)
    folds = random_folds(units, 5, np.random.default_rng(seed))
    held_out = np.empty_like(y)
    for fold in np.unique(folds):
        out = folds == fold
        held_out[out] = _fit(x[~out], y[~out], seed).predict(x[out])
    return Ensemble(predictor, folds, held_out)


def _fit(x: Floats, y: Floats, seed: int) -> Predictor:
    x_scaler, y_scaler = fit_scaler(x, "zscore"), fit_scaler(y, "zscore")
    z, t = x_scaler.apply(x), y_scaler.apply(y)
    rows, inputs = z.shape
    rng = np.random.default_rng(seed)
    weights, bias = rng.normal(size=(inputs, 60)) / inputs**0.5, rng.normal(size=60)
    features = np.c_[z, np.tanh(z @ weights + bias) * 0.3]
    centre = features.mean(axis=0)
    u, s, vt = np.linalg.svd(features - centre, full_matrices=False)
    decays = np.logspace(-6, 3, 28)[:, None]
    kept = s**2 / (s**2 + decays)
    projected = u.T @ t
    misfit = np.maximum((t**2).sum(axis=0) - kept @ projected**2, 1e-12)
    cost = (rows - 1) * np.log(misfit) - np.log1p(-kept).sum(axis=1, keepdims=True)
    read_out = vt.T @ (projected * (s / (s**2 + decays[cost.argmin(axis=0)])).T)
    network = Network(weights, bias, read_out[inputs:] * 0.3, -centre @ read_out, read_out[:inputs])
    return Predictor(x_scaler, network, y_scaler)
