"""Simulated rows with known drivers."""

import numpy as np
import pandas as pd


def curved(rows=60, seed=0, noise=0.05):
    """y depends on a (straight) and b (bent); c and d are noise."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(10, 1, (rows, 4)), columns=list("abcd"))
    y = pd.DataFrame({"y": 2 * x.a + (x.b - 10) ** 2 + rng.normal(0, noise, rows)})
    return x, y


def brands(sizes, seed=0):
    """Each brand has its own level of y; the night shift adds 1."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(list(sizes), list(sizes.values()))
    x = pd.DataFrame({"牌号": labels, "温度": rng.normal(130, 2, len(labels))})
    x["班次"] = np.resize(["早", "夜"], len(x))
    level = x["牌号"].map({name: 10.0 * i for i, name in enumerate(sizes)})
    y = level + 0.5 * (x["温度"] - 130) + (x["班次"] == "夜") + rng.normal(0, 0.05, len(x))
    return x, y.rename("填充值").to_frame()


def grid(frame):
    return [list(frame.columns), *frame.to_numpy(object).tolist()]
