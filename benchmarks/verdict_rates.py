"""How often the default model's verdict claims skill, on 30 simulated rows."""

import numpy as np

import xl_tobnn as tob

ROWS, TRIALS = 30, 200
SIGNALS = {
    "None": lambda x, rng: 0 * x[:, 0],
    "Straight": lambda x, rng: x @ rng.normal(size=x.shape[1]),
    "Straight and U-shaped": lambda x, rng: x[:, 0] + x[:, 1] ** 2,
}


def verdict(signal, inputs, rng):
    x = rng.normal(size=(ROWS, inputs))
    driven = signal(x, rng)
    # Three noise SDs of signal make R² 0.9.
    y = 3 * driven / (driven.std() or 1) + rng.normal(size=ROWS)
    return tob.train(x=x, y=y).fits[0].validation.verdicts[0]


if __name__ == "__main__":
    print("| Signal | Inputs | `linear` or `nonlinear` | `nonlinear` |\n|---|--:|--:|--:|")
    for name, signal in SIGNALS.items():
        for inputs in (3, 8):
            rng = np.random.default_rng(inputs)
            found = np.array([verdict(signal, inputs, rng) for _ in range(TRIALS)])
            print(
                f"| {name} | {inputs} | {np.mean(found != 'none'):.1%} | {np.mean(found == 'nonlinear'):.1%} |"
            )
