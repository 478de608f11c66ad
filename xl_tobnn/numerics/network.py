"""The one shape that every method predicts with: a hidden layer plus a linear term."""

from dataclasses import dataclass

import numpy as np

from xl_tobnn.numerics.arrays import Floats
from xl_tobnn.numerics.scaling import Scaler

ACTIVATIONS = ("tansig", "logsig", "purelin")

# Hidden values held at once, so that a wide ensemble predicts many rows in cache and in little memory.
_BLOCK_VALUES = 1 << 16


def activate(name: str, net: Floats, slope: float = 1.0) -> Floats:
    """tansig = tanh(slope·net), logsig = 1 / (1 + exp(−slope·net)), purelin = net. Overwrites `net`."""
    if name == "tansig":
        if slope != 1.0:
            net *= slope
        np.tanh(net, out=net)
    elif name == "logsig":
        # The tanh form cannot overflow.
        net *= slope / 2
        np.tanh(net, out=net)
        net *= 0.5
        net += 0.5
    return net


@dataclass(frozen=True)
class Network:
    """y = g(f(x·hidden_weights + hidden_bias)·output_weights + x·linear_weights + output_bias)."""

    hidden_weights: Floats  # (inputs, hidden)
    hidden_bias: Floats  # (hidden,)
    output_weights: Floats  # (hidden, outputs)
    output_bias: Floats  # (outputs,)
    linear_weights: Floats  # (inputs, outputs)
    activation: str = "tansig"
    output_activation: str = "purelin"
    slope: float = 1.0

    @classmethod
    def linear(cls, weights: Floats, bias: Floats) -> "Network":
        inputs, outputs = weights.shape
        return cls(np.zeros((inputs, 0)), np.zeros(0), np.zeros((0, outputs)), bias, weights)

    def hidden(self, x: Floats) -> Floats:
        return activate(self.activation, x @ self.hidden_weights + self.hidden_bias, self.slope)

    def predict(self, x: Floats) -> Floats:
        """(rows, inputs) to (rows, outputs), both scaled."""
        net = x @ self.linear_weights + self.output_bias
        block = max(16, _BLOCK_VALUES // max(1, len(self.hidden_bias)))
        for start in range(0, len(x), block):
            net[start : start + block] += self.hidden(x[start : start + block]) @ self.output_weights
        return activate(self.output_activation, net, self.slope)


@dataclass(frozen=True)
class Predictor:
    """A network with its scaling: raw inputs to raw outputs."""

    x_scaler: Scaler
    network: Network
    y_scaler: Scaler

    def predict(self, x: Floats) -> Floats:
        return self.y_scaler.undo(self.network.predict(self.x_scaler.apply(x)))
