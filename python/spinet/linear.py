"""The perceptron, the delta rule, and networks of threshold units."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _spinet
from ._estimator import parameters
from ._supervised import Classifier, ClassWeight, Descending, Explainable, Regressor
from ._tables import Array, Data, contiguous


@parameters
class _Linear(Descending, Explainable):
    _: KW_ONLY
    recipe: Literal["auto", "plain"] | None = None
    eta0: float | None = None

    _option_names: ClassVar = {**Descending._option_names, "recipe": "recipe", "eta0": "learning-rate"}

    @property
    def coef_(self) -> Array:
        """Units x columns, in the units of X and y. Where X has categories, dates or text, see `weights_`."""
        return self._layers()[0][0].T

    @property
    def intercept_(self) -> Array:
        """Each unit's bias: minus its threshold."""
        return self._layers()[1][0]


@parameters
class _LinearClassifier(_Linear, Classifier):
    _: KW_ONLY
    class_weight: ClassWeight = None

    def decision_function(self, X: Data) -> Array:
        """Each unit's sum. Of two classes, one number a row, which is above 0 for the second."""
        sums = self._answers(X, _spinet.Answer.scores)
        if sums.shape[1] > 2:
            return sums
        # A linear output is trained towards 0 and 1, and decides halfway.
        return sums[:, 1] - (0.5 if self.model_.settings()["output"] == "identity" else 0)


@parameters
class Perceptron(_LinearClassifier):
    """Rosenblatt's perceptron, for any number of classes. It stops once it separates the rows.

    Parameters
    ----------
    form : which weights answer: 'averaged' (the default), 'pocket' (the best that it met) or 'plain' (the last).
    eta0 : the size of a step.
    max_iter : the most epochs.
    recipe : 'auto', or 'plain' for the textbook rule.

    The others are those of `MLPClassifier`.
    """

    _: KW_ONLY
    form: Literal["averaged", "pocket", "plain"] | None = None

    _kind = "perceptron"
    _option_names: ClassVar = {**_Linear._option_names, "form": "form"}


@parameters
class _Delta(_Linear):
    _: KW_ONLY
    loss: str | None = None
    learning_rate: str | None = None
    init: str | None = None
    target_error: float | None = None

    _kind = "delta"
    _option_names: ClassVar = {
        **_Linear._option_names,
        "loss": "loss",
        "learning_rate": "schedule",
        "init": "init",
        "target_error": "target-error",
    }

    def _task_options(self, *, partial: bool, resume: bool) -> dict[str, Any]:
        return super()._task_options(partial=partial, resume=resume) | ({"schedule": "constant"} if partial else {})


@parameters
class DeltaClassifier(_Delta, _LinearClassifier):
    """The delta rule of Widrow and Hoff, with a unit for each class.

    Parameters
    ----------
    activation : of the output: 'logistic' (the default) or 'identity'.
    eta0 : the size of a step. None is one that is stable for the data.
    learning_rate : the schedule: 'constant', 'cosine', 'linear', 'adaptive' or 'bold-driver'.
    target_error : stop once an epoch's total squared error is under this.

    The others are those of `MLPClassifier`.
    """

    _: KW_ONLY
    activation: Literal["logistic", "sigmoid", "identity"] | None = None

    _option_names: ClassVar = {**_Delta._option_names, "activation": "activation"}


class DeltaRegressor(_Delta, Regressor):
    """The delta rule with a linear output, which approaches least squares. See `DeltaClassifier` for parameters."""

    @property
    def coef_(self) -> Array:
        """A weight for each column or, with several targets, a row of them for each."""
        weights = super().coef_
        return weights[0] if len(weights) == 1 else weights


class ThresholdNetwork:
    """Layers of threshold units with given weights. A unit gives 1 if `weights @ x + bias > 0`, and else 0.

    Each layer is a list of units, and each unit a pair of its weights and its bias:

    >>> nand = ThresholdNetwork([[([-2, -2], 3)]])
    >>> nand.run([[0, 1], [1, 1]]).tolist()
    [[1], [0]]
    """

    def __init__(self, layers: Sequence[Sequence[tuple[Sequence[float], float]]]) -> None:
        self.layers = tuple(tuple((tuple(map(float, w)), float(bias)) for w, bias in units) for units in layers)
        self._network = _spinet.ThresholdNetwork(self.layers)

    def run(self, inputs: ArrayLike) -> Array:
        """The last layer's outputs, for one row or for each of many."""
        rows = contiguous(inputs, np.float64)
        if rows.ndim not in (1, 2):
            raise _spinet.InputError(f"expected one row or a matrix of rows, got the shape {rows.shape}")
        return self._network.run(rows) if rows.ndim == 2 else self._network.run(rows[None])[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.layers,)
