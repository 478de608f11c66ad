"""Whether a decoded model's parts fit together. A checksum alone passes a file that was written wrongly."""

from xl_tobnn.analysis import derived
from xl_tobnn.analysis.layout import Layout
from xl_tobnn.analysis.model import Model
from xl_tobnn.analysis.model_parts import Fit, Validation
from xl_tobnn.numerics.arrays import Floats
from xl_tobnn.numerics.intervals import LEVELS
from xl_tobnn.numerics.network import ACTIVATIONS
from xl_tobnn.numerics.trainers import STOP_REASONS


def check_model(model: Model) -> None:
    """Raises ValueError or IndexError at the first fault."""
    layout, outputs = model.layout, len(model.outputs)
    _check_layout(layout)
    _require(
        outputs > 0
        and len(model.groups) == (1 if layout.by is None else len(layout.inputs[layout.by].levels))
    )
    _require({group.fit for group in model.groups} == set(range(len(model.fits))))
    for group in model.groups:
        _check_validation(group.validation, outputs)
    for fit in model.fits:
        _check_fit(fit, layout, outputs)


def _check_layout(layout: Layout) -> None:
    _require(bool(layout.candidates) and len(layout.positions("by")) <= 1)
    for column in layout.inputs:
        _require(bool(column.levels) == column.is_label and (column.supplied or column.role == "derived"))
        _require((column.formula is not None) == (column.role == "derived"))
        if column.role == "derived":
            derived.check(column.formula, len(layout.inputs))
            _require(not any(layout.inputs[source].is_label for source in derived.sources(column.formula)))
    _require(len(layout.derivation_order) == len(layout.positions("derived")))


def _check_fit(fit: Fit, layout: Layout, outputs: int) -> None:
    predictor, network, features = fit.predictor, fit.predictor.network, len(layout.features)
    hidden = network.hidden_bias.size
    _require(set(fit.kept) <= set(layout.candidates) and bool(fit.scores) and fit.region.limit > 0)
    _require(network.activation in ACTIVATIONS and network.output_activation in ACTIVATIONS)
    _shaped((features,), *vars(predictor.x_scaler).values(), *vars(fit.region.summary).values())
    _shaped((outputs,), *vars(predictor.y_scaler).values(), *vars(fit.outputs).values(), network.output_bias)
    _require(bool(predictor.x_scaler.scale.all()))
    _shaped((hidden,), network.hidden_bias)
    _shaped((features, hidden), network.hidden_weights)
    _shaped((hidden, outputs), network.output_weights)
    _shaped((features, outputs), network.linear_weights)
    _shaped((features, fit.region.whitening.shape[1]), fit.region.whitening)
    for score in fit.scores:
        _shaped((outputs,), score.rmse, score.spread)
    for course in fit.courses:
        _require(course.stop in STOP_REASONS and course.history.shape[1:] in ((2,), (3,)))
    _check_validation(fit.validation, outputs)


def _check_validation(validation: Validation | None, outputs: int) -> None:
    if validation is not None:
        errors = (
            validation.rmse,
            validation.linear_rmse,
            validation.mean_rmse,
            validation.mae,
            validation.bias,
        )
        _shaped((outputs,), *errors)
        _require(len(validation.verdicts) == outputs and validation.rows >= 2)
        _shaped((len(LEVELS), outputs), validation.spread)


def _shaped(shape: tuple[int, ...], *arrays: Floats) -> None:
    _require(all(array.shape == shape for array in arrays))


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the model's parts do not fit together")
