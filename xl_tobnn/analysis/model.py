"""A trained model: plain, unchanging data that predicts."""

import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from xl_tobnn import limits
from xl_tobnn.analysis.layout import Layout
from xl_tobnn.analysis.model_parts import Fit, Group
from xl_tobnn.analysis.table import Data
from xl_tobnn.atomic import PathLike, file_errors, replacing
from xl_tobnn.errors import DataError
from xl_tobnn.numerics.arrays import Floats, Ints
from xl_tobnn.text import Lang, Text, language_of

if TYPE_CHECKING:
    from xl_tobnn.analysis.prediction import Forecast


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    name: str
    method: str
    layout: Layout
    outputs: tuple[str, ...]
    outputs_headed: bool
    rows_used: int
    rows_given: int
    options: dict[
        str, str | float | int | bool
    ]  # as the user gave them; `train(**options)` repeats the recipe
    settings: dict[str, str | float | int | bool]  # all that were in effect
    unused: tuple[str, ...]
    fits: tuple[Fit, ...]
    groups: tuple[Group, ...]

    def __repr__(self) -> str:
        return f"<Model {self.handle}>"

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns of known_x, in the order given to training."""
        return tuple(column.name for column in self.layout.inputs if column.supplied)

    @cached_property
    def lang(self) -> Lang:
        return language_of([*self.layout.names, *self.outputs])

    @cached_property
    def fingerprint(self) -> str:
        """From the weights and everything else but the name."""
        from xl_tobnn.analysis.model_format import fingerprint_of

        return fingerprint_of(self)

    @cached_property
    def held_out(self) -> Floats | None:
        """(rows used, outputs): each row's held-out prediction, or NaN. Training sets it, and it is not stored."""
        return None

    @property
    def handle(self) -> str:
        return f"{self.name} [{self.rows_used}/{self.rows_given}] #{self.fingerprint}"

    @property
    def has_intervals(self) -> bool:
        return all(fit.validation is not None for fit in self.fits)

    @cached_property
    def needs(self) -> tuple[list[int], ...]:
        """For each fit, the positions of the inputs that a new row must have."""
        by = self.layout.positions("by")
        return tuple(self.layout.needed_for([*fit.kept, *by]) for fit in self.fits)

    @cached_property
    def needed(self) -> list[int]:
        return sorted(set().union(*self.needs))

    @cached_property
    def _unread_features(self) -> tuple[Ints, ...]:
        by = self.layout.positions("by")
        return tuple(np.flatnonzero(~self.layout.features_of([*fit.kept, *by])) for fit in self.fits)

    def named(self, name: str) -> "Model":
        renamed = copy.copy(self)
        object.__setattr__(renamed, "name", name)
        return renamed

    def predict(self, new_x: Data, **options: Any) -> Any:
        """A DataFrame for a DataFrame, else (rows, outputs). Takes TOB_PREDICT's `show` and `level`.

        A row that cannot be predicted is NaN, and `show="flag"` says why.
        """
        from xl_tobnn.analysis.prediction import predict

        return predict(self, new_x, options)

    def forecast(self, new_x: Data, **options: Any) -> "Forecast":
        """Values, intervals, flags and each failed row's reason, from one reading of `new_x`."""
        from xl_tobnn.analysis.prediction import Forecast, PredictOptions

        return Forecast(self, new_x, PredictOptions.parse(options))

    def info(self, item: str = "summary", lang: Lang | None = None) -> Any:
        """A table of TOB_INFO as a DataFrame."""
        from xl_tobnn.analysis.model_tables import InfoOptions, model_table
        from xl_tobnn.analysis.statistic_cells import table_frame

        settings = InfoOptions.parse({"item": item, "lang": lang})
        return table_frame(model_table(self, settings), settings.lang or self.lang)

    def fit_positions(self, values: Floats) -> Ints:
        """The fit that serves each row of `values` (rows, inputs), or −1 where its group is blank."""
        if self.layout.by is None:
            return np.zeros(len(values), np.intp)
        fits = np.array([*(group.fit for group in self.groups), -1])
        return np.asarray(fits[np.nan_to_num(values[:, self.layout.by], nan=-1).astype(np.intp)])

    def features_for(self, fit: int, values: Floats) -> Floats:
        """The features of `values`, with those that the fit ignores at their training mean."""
        features = self.layout.encode(values)
        if len(unread := self._unread_features[fit]):
            features = features.copy()
            features[:, unread] = self.fits[fit].region.summary.mean[unread]
        return features

    def predict_values(self, values: Floats) -> Floats:
        """(rows, inputs) to (rows, outputs), each row by its group's fit; NaN where one has a gap."""
        if self.layout.by is None:
            return self.fits[0].predictor.predict(self.features_for(0, values))
        predicted = np.full((len(values), len(self.outputs)), np.nan)
        positions = self.fit_positions(values)
        for position in set(positions.tolist()) - {-1}:
            rows = positions == position
            predicted[rows] = self.fits[position].predictor.predict(self.features_for(position, values[rows]))
        return predicted

    def half_widths(self, level: float) -> Floats:
        """(fits, outputs): a prediction interval is the value ± this."""
        from xl_tobnn.numerics.intervals import half_width

        held_out = [fit.validation for fit in self.fits if fit.validation is not None]
        if not self.has_intervals:
            raise DataError(NO_HELD_OUT_ERROR)
        return np.array([half_width(validation.spread, level) for validation in held_out])

    def save(self, path: PathLike) -> None:
        """Writes a .json model file. It never replaces a model file that this version cannot read."""
        from xl_tobnn.analysis.model_format import dumps, is_model_text

        with file_errors(path):
            if Path(path).is_file():
                with Path(path).open("rb") as existing:
                    if is_model_text(existing.read(200)):
                        load(path)
        text = dumps(self)
        with replacing(path) as stream:
            stream.write(text.encode())


NO_HELD_OUT_ERROR = Text(
    "This model was not tested on held-out rows, so it has no intervals or verdict. Train it with cv=5.",
    "该模型未经留出样本检验，因此没有预测区间和结论。请在训练时加上 cv=5。",
)


def load(path: PathLike) -> Model:
    """Reads a .json model file."""
    from xl_tobnn.analysis.model_format import loads

    with file_errors(path):
        limits.MODEL_BYTES.check(Path(path).stat().st_size)
        return loads(Path(path).read_bytes(), Path(path).name)
