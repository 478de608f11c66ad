import numpy as np
import pytest

from xl_tobnn.numerics import backprop
from xl_tobnn.numerics.backprop import Backprop, Topology, nguyen_widrow
from xl_tobnn.numerics.network import ACTIVATIONS

layers = pytest.mark.parametrize(
    ("hidden", "output"), [(hidden, output) for hidden in ACTIVATIONS for output in ACTIVATIONS]
)


def problem_for(hidden, output):
    rng = np.random.default_rng(0)
    topology = Topology(3, 4, 2, hidden, output, slope=0.9)
    x, y = rng.normal(size=(7, 3)), rng.normal(size=(7, 2))
    return Backprop(topology, rng.normal(size=topology.size), x, y), x, y


def central_differences(function, weights):
    steps = 1e-6 * np.eye(len(weights))
    return np.array([(function(weights + step) - function(weights - step)) / 2e-6 for step in steps])


@layers
def test_gradient_agrees_with_finite_differences(hidden, output):
    problem, x, y = problem_for(hidden, output)

    def error(weights):
        return ((problem.topology.network(weights).predict(x) - y) ** 2).mean()

    assert problem.error() == pytest.approx(error(problem.weights))
    assert problem.gradient() == pytest.approx(central_differences(error, problem.weights), abs=1e-7)


@layers
def test_jacobian_agrees_with_finite_differences(hidden, output):
    problem, x, _ = problem_for(hidden, output)
    problem.error()
    expected = central_differences(
        lambda w: problem.topology.network(w).predict(x).T.ravel(), problem.weights
    )
    assert problem.jacobian() == pytest.approx(expected, abs=1e-7)


def test_normal_equations_are_the_same_in_blocks(monkeypatch):
    problem, x, y = problem_for("tansig", "logsig")
    problem.error()
    jacobian = problem.jacobian()
    residuals = (problem.topology.network(problem.weights).predict(x) - y).T.ravel()
    monkeypatch.setattr(backprop, "_BLOCK_VALUES", 3 * 2 * problem.topology.size)
    curvature, uphill = problem.normal_equations()
    assert curvature == pytest.approx(jacobian @ jacobian.T)
    assert uphill == pytest.approx(jacobian @ residuals)


@pytest.mark.parametrize(("activation", "factor"), [("tansig", 2), ("logsig", 4)])
def test_nguyen_widrow_lengths_and_biases(activation, factor):
    topology = Topology(3, 5, 1, activation)
    unit_box = np.array([[-1.0] * 3, [1.0] * 3])
    first, _ = topology.layers(nguyen_widrow(topology, unit_box, np.random.default_rng(1)))
    length = factor * 0.7 * 5 ** (1 / 3)
    assert np.linalg.norm(first[:, :-1], axis=1) == pytest.approx(length)
    assert np.abs(first[:, -1]) == pytest.approx(length * np.array([1, 0.5, 0, 0.5, 1]))


def test_nguyen_widrow_follows_the_inputs_range():
    topology = Topology(2, 4, 1)
    x = np.array([[-1, 1], [0.2, -1], [1, 0.5]])
    on_unit, on_shifted = (
        topology.network(nguyen_widrow(topology, rows, np.random.default_rng(1))).predict(rows)
        for rows in (x, (x + 1) / 2)
    )
    assert on_shifted == pytest.approx(on_unit)
