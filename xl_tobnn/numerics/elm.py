"""The extreme learning machine."""

from dataclasses import replace

import numpy as np

from xl_tobnn.numerics.arrays import Floats
from xl_tobnn.numerics.backprop import Topology
from xl_tobnn.numerics.network import Network
from xl_tobnn.numerics.regression import least_squares

# With one or two inputs the nodes are nearly collinear. Shorter directions need weights of 1e9, which cancel,
# so that a prediction's eighth digit would depend on the order of a sum.
_SHORTEST = 1e-6


def fit_elm(topology: Topology, x: Floats, y: Floats, rng: np.random.Generator) -> Network:
    """Hidden weights and biases uniform on [−1, 1]; the linear output layer by least squares."""
    untrained = topology.network(rng.uniform(-1, 1, topology.size))
    weights, bias = least_squares(untrained.hidden(x), y, _SHORTEST)
    return replace(untrained, output_weights=weights, output_bias=bias, output_activation="purelin")
