"""What a model holds. These fields are the stored format: see docs/model-format.md before changing one."""

from dataclasses import dataclass
from typing import Literal

from xl_tobnn.numerics.arrays import Floats
from xl_tobnn.numerics.network import Predictor
from xl_tobnn.numerics.region import Region, Summary
from xl_tobnn.numerics.trainers import Course

Part = Literal["training", "validation", "test"]
Verdict = Literal["nonlinear", "linear", "none", "too-few"]


@dataclass(frozen=True)
class Validation:
    """Errors on held-out rows, per output, beside two baselines on the same rows."""

    scheme: str  # a cv= value, or "test" for the test rows of a split
    rows: int
    rmse: Floats
    linear_rmse: Floats
    mean_rmse: Floats
    mae: Floats
    bias: Floats  # the mean of predicted − measured
    verdicts: tuple[Verdict, ...]
    spread: Floats  # the intervals' half-widths, a row for each of numerics.intervals.LEVELS


@dataclass(frozen=True)
class PartScore:
    """The final network's error on one part of a split. R² is 1 − (rmse / spread)²."""

    part: Part
    rows: int
    rmse: Floats
    spread: Floats  # the root mean square of the measured values about their own mean


@dataclass(frozen=True)
class Fit:
    """One fitted predictor over all of the layout's features; those not kept have zero weights."""

    predictor: Predictor
    kept: tuple[int, ...]  # positions among the layout's inputs
    region: Region  # of the features
    outputs: Summary
    courses: tuple[Course, ...]  # one per network trained by epochs
    scores: tuple[PartScore, ...]
    validation: Validation | None


@dataclass(frozen=True)
class Group:
    """A level of the `by` column, or all rows when there is none."""

    label: str
    rows: int
    fit: int  # a position among the model's fits
    pooled: bool  # too thin for its own fit, it uses one of all groups' rows
    validation: Validation | None  # on this group's rows only
