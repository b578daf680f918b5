"""Multilayer perceptrons."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Literal

import numpy as np

from ._estimator import parameters
from ._supervised import Classifier, ClassWeight, Descending, Regressor
from ._tables import Array

_PARAMETERS = """

    A parameter that is None is chosen by the recipe, from the data. `model_.settings()` shows what it chose.

    Parameters
    ----------
    hidden_layer_sizes : the units of each hidden layer.
    activation : 'relu', 'silu', 'tanh', 'logistic' or 'identity'.
    recipe : 'auto' is the best that spinet has. 'plain' is the textbook net on standardised inputs.
    effort : 'low', 'normal' or 'high': how much time 'auto' spends on accuracy.
    solver : 'adam', 'sgd' (with momentum, unless `momentum` is 0) or 'rprop'.
    loss : 'cross-entropy', 'binary-cross-entropy', 'mse', 'mae', 'huber' or 'auto-select'.
    alpha : the L2 penalty on scikit-learn's scale, where it is divided by the batch size.
    weight_decay : shrinks each weight by the rate times this, each step.
    dropout : the chance that a hidden unit is left out of a step.
    batch_size : rows in a step.
    learning_rate : the schedule: 'constant', 'cosine', 'linear', 'adaptive' or 'bold-driver'.
    learning_rate_init : the size of a step.
    momentum : the share of the last step that carries over; Adam's first beta.
    max_iter : epochs.
    init : the first weights: 'lecun', 'glorot', 'he', 'normal' or 'uniform:R'.
    ensemble : nets whose outputs are averaged.
    early_stopping : whether rows are held out to choose the best epoch.
    validation_fraction : the share of rows held out.
    n_iter_no_change : stop after this many epochs without a better validation.
    warm_start : whether `fit` goes on from the fitted weights.
    random_state : the seed. None is seed 0, so that every fit can be repeated.
    n_jobs : threads. None is every core, within the limits of joblib and threadpoolctl. The result is the same.
    verbose : whether to print each epoch.
    options : any other option of `spinet train`, such as `{"text": ["review"], "split_by": "patient"}`.
    """


@parameters
class _MLP(Descending):
    hidden_layer_sizes: int | Sequence[int] | None = None
    activation: str | None = None
    _: KW_ONLY
    recipe: Literal["auto", "plain"] | None = None
    effort: Literal["low", "normal", "high"] | None = None
    solver: str | None = None
    loss: str | None = None
    alpha: float | None = None
    weight_decay: float | None = None
    dropout: float | None = None
    batch_size: int | Literal["auto"] | None = None
    learning_rate: str | None = None
    learning_rate_init: float | None = None
    momentum: float | None = None
    init: str | None = None
    ensemble: int | None = None

    _kind = "mlp"
    _option_names: ClassVar = {
        **Descending._option_names,
        "hidden_layer_sizes": "hidden",
        "solver": "optimizer",
        "alpha": "l2",
        "learning_rate": "schedule",
        "learning_rate_init": "learning-rate",
        "weight_decay": "weight-decay",
        "batch_size": "batch-size",
        **{
            name: name for name in ("activation", "recipe", "effort", "loss", "dropout", "momentum", "init", "ensemble")
        },
    }

    @property
    def n_layers_(self) -> int:
        """The hidden layers, the input and the output."""
        hidden = self._fitted().settings()["hidden"]
        return 2 + (len(hidden.split(",")) if hidden else 0)

    @property
    def coefs_(self) -> list[Array]:
        """Each layer's weights, inputs x outputs, in the units of X and y. Only for one plain net on numbers."""
        return self._layers()[0]

    @property
    def intercepts_(self) -> list[Array]:
        """Each layer's biases; see `coefs_`."""
        return self._layers()[1]

    def _own_options(self, rows: int) -> dict[str, Any]:
        options = super()._own_options(rows)
        if options["optimizer"] == "sgd":
            options |= {"momentum": None} if options["momentum"] == 0 else {"optimizer": "momentum"}
        if isinstance(options["batch-size"], str) and options["batch-size"] == "auto":
            options["batch-size"] = None
        if isinstance(options["l2"], int | float | np.number) and options["l2"] > 0:
            options["l2"] /= min(int(options["batch-size"] or 200), rows)
        return options

    def _task_options(self, *, partial: bool, resume: bool) -> dict[str, Any]:
        options = super()._task_options(partial=partial, resume=resume)
        if partial:  # the automatic recipe plans a whole run, which one batch is not
            options["schedule"] = "constant"
            if not resume and self.recipe is None:
                options["recipe"] = "plain"
            if self.solver is None and self.learning_rate_init is None and self.momentum is None:
                options["optimizer"] = "sgd"  # a model keeps no moments, so Adam would start afresh with each batch
        return options


@parameters
class MLPClassifier(_MLP, Classifier):
    __doc__ = f"""A multilayer perceptron that tells classes apart.{_PARAMETERS}\
class_weight : 'balanced', or a weight for each label.
    """

    _: KW_ONLY
    class_weight: ClassWeight = None


class MLPRegressor(_MLP, Regressor):
    __doc__ = f"""A multilayer perceptron that predicts one or several numbers.{_PARAMETERS}"""
