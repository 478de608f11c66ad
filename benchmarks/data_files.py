"""`tobnn predict` as a whole process, beside pandas and scikit-learn. Simulated data."""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Race, seconds, show

# isort: split
import joblib
import numpy as np
import pandas as pd
from sklearn.neural_network import MLPRegressor

import xl_tobnn as tob
from xl_tobnn.files.writer import write_rows

NAMES = [f"指标{i}" for i in range(10)]
PEER = """
import sys, joblib, pandas as pd
model, data, out = sys.argv[1:]
rows = pd.read_csv(data) if data.endswith(".csv") else pd.read_excel(data)
model = joblib.load(model)
pd.DataFrame(model.predict(rows[model.feature_names_in_])).to_csv(out, index=False)
"""


def process(*arguments, repeats=3):
    return seconds(
        lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), repeats
    )


def races(folder):
    random = np.random.default_rng(11)
    x = pd.DataFrame(random.normal(0, 1, (200, len(NAMES))), columns=NAMES)
    y = pd.DataFrame({"得分": np.sin(x[NAMES[0]]) + x[NAMES[1]]})
    tob.train(x=x, y=y).save(folder / "model.json")
    joblib.dump(MLPRegressor(random_state=0, max_iter=2000).fit(x, y["得分"]), folder / "peer")
    for count, suffix in [(30, "csv"), (3_000, "csv"), (100_000, "csv"), (3_000, "xlsx"), (100_000, "xlsx")]:
        data, out = folder / f"{count}.{suffix}", folder / "out.csv"
        values = random.normal(0, 1, (count, len(NAMES))).round(4).tolist()
        write_rows(data, [["编号", *NAMES], *([f"Y{i}", *row] for i, row in enumerate(values))])
        ours = process("-m", "xl_tobnn", "predict", folder / "model.json", data, "-o", out)
        if count == 30:
            theirs = process("-c", "from sklearn.neural_network import MLPRegressor")
            yield Race("A first prediction from CSV", "importing scikit-learn's MLP", ours, theirs, 2)
            continue
        theirs = process("-c", PEER, folder / "peer", data, out, repeats=3 if suffix == "csv" else 1)
        yield Race(f"tobnn predict, {count:,} × 10, {suffix}", "pandas and scikit-learn", ours, theirs, 2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        show(races(Path(name)))
