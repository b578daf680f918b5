"""Classifiers and regressors: targets, weights, validation rows and further training."""

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_array
from typing_extensions import Self

from . import _labels, _spinet, _tables
from ._estimator import Estimator, Iterative, parameters
from ._running import running, spell
from ._tables import Array, Cells, Data

_CLASSES = _spinet.Answer.classes

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None


class Supervised(Estimator):
    def export(
        self,
        path: str | os.PathLike[str],
        *,
        to: Literal["c", "onnx"] | None = None,
        name: str | None = None,
        main: bool | None = None,
        quantize: Literal["int8"] | None = None,
    ) -> None:
        """Writes the model with its encoders as one C header or as ONNX, as `spinet export` does.

        `to` follows the extension unless given. `name` prefixes the C names, and `main` adds a program that reads CSV.
        """
        with running():
            self._fitted().export(path, spell({"to": to, "name": name, "main": main, "quantize": quantize}))

    def _targets(self, y: Data, classes: Data, *, first: bool) -> list[Cells]:
        raise NotImplementedError

    def _task_options(self, *, partial: bool, resume: bool) -> dict[str, Any]:
        return {}

    def _fit(
        self,
        X: Data,
        y: Data,
        sample_weight: Data,
        *,
        classes: Data = None,
        validation: tuple[Data, Data] = (None, None),
        partial: bool = False,
    ) -> Self:
        resume = hasattr(self, "model_") and (partial or getattr(self, "warm_start", False))
        table, implied = (self._table(X), {}) if resume else self._first_table(X, partial=partial)
        if y is None:
            raise _spinet.InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        targets = self._targets(y, classes, first=not resume)
        names = self.model_.targets if resume else _target_names(table, y, len(targets))
        _add_targets(table, names, targets)
        implied |= {"target": names, **self._task_options(partial=partial, resume=resume)}
        if sample_weight is not None:
            implied["weight"] = _add_weights(table, sample_weight)
        extras: dict[str, Any] = {"classes": _labels.spell(self.classes_)} if hasattr(self, "classes_") else {}
        if (validation[0] is None) != (validation[1] is None):
            raise _spinet.InputError("give both X_val and y_val, or neither")
        if validation[0] is not None:
            extras["validation"] = self._table(validation[0], "X_val")
            _add_targets(extras["validation"], names, self._targets(validation[1], None, first=False))
            if getattr(self, "validation_fraction", None) is None:
                implied["validation-split"] = None
        self._train(table, implied, resume=resume, partial=partial, **extras)
        return self


class Classifier(ClassifierMixin, Supervised):
    classes_: Array
    class_weight: ClassWeight

    def predict(self, X: Data) -> Array:
        """The likeliest class of each row."""
        places = self._answers(X, _CLASSES)
        return self.classes_.take(places)

    def predict_proba(self, X: Data) -> Array:
        """Each row's probabilities, in the order of `classes_`, as float32."""
        return self._answers(X)

    def predict_log_proba(self, X: Data) -> Array:
        """The logarithms of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self._answers(X)))

    def partial_fit(self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None) -> Self:
        """Learns from one more batch, in one pass. The first call needs `classes`: every label that will ever come."""
        if classes is None and not hasattr(self, "model_"):
            raise _spinet.InputError("classes must be passed on the first call to partial_fit.")
        return self._fit(X, y, sample_weight, classes=classes, partial=True)

    def _targets(self, y: Data, classes: Data, *, first: bool) -> list[Cells]:
        present, codes = _labels.encode(y)
        named = None if classes is None else _labels.encode(classes)[0]
        if first:
            self.classes_ = present if named is None else named
        elif named is not None and set(named.tolist()) != set(self.classes_.tolist()):
            raise _spinet.InputError(f"classes={named!r} is not the same as on the first call: {self.classes_!r}")
        if self.classes_ is not present:
            codes = _labels.places_in(self.classes_, present)[codes]
        return [
            Cells(codes, _labels.spell(self.classes_) if first or not hasattr(self, "model_") else self.model_.labels)
        ]

    def _task_options(self, *, partial: bool, resume: bool) -> dict[str, Any]:
        weights = self.class_weight
        if partial and isinstance(weights, str):
            raise _spinet.InputError(
                f"class_weight {weights!r} is not supported for partial_fit, where it would differ from batch to "
                "batch; give a weight for each class"
            )
        if isinstance(weights, Mapping):
            weights = _labels.respell(weights, self.classes_)
        options = super()._task_options(partial=partial, resume=resume) | {"task": "classification"}
        return options if weights is None else options | {"class-weight": weights}

    @classmethod
    def _from_model(cls, model: _spinet.Model) -> Self:
        estimator = super()._from_model(model)
        estimator.classes_ = _labels.parse(model.labels)
        return estimator


class Regressor(RegressorMixin, Supervised):
    def predict(self, X: Data) -> Array:
        """A value for each row or, with several targets, a row of them."""
        values = self._answers(X)
        return values.ravel() if values.shape[1] == 1 else values

    def partial_fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Learns from one more batch, in one pass."""
        return self._fit(X, y, sample_weight, partial=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _targets(self, y: Data, classes: Data, *, first: bool) -> list[Cells]:
        values = check_array(y, dtype=np.float64, ensure_2d=False, estimator=self, input_name="y")
        return [Cells(column) for column in values.reshape(len(values), -1).T]

    def _task_options(self, *, partial: bool, resume: bool) -> dict[str, Any]:
        return super()._task_options(partial=partial, resume=resume) | {"task": "regression"}


class Explainable(Supervised):
    """A model that is a sum of parts."""

    def explain(self, X: Data, count: int | None = None) -> list[list[tuple[str, float]]]:
        """For each row, the columns, categories or words that weighed most, with their weights.

        With classes, a weight above 0 speaks for the prediction and against the runner-up.
        """
        model, table = self._fitted(), self._table(X)
        with self._running(draws=False) as job:
            return _spinet.explain(model, table, count, job)

    @property
    def weights_(self) -> dict[str, Array]:
        """Every parameter by name, such as "sex=male", with a value for each class or target."""
        return dict(zip(*_spinet.weights(self._fitted()), strict=True))


@parameters
class Descending(Iterative, Supervised):
    """A supervised estimator that learns in epochs, and can be validated as it goes."""

    _: KW_ONLY
    max_iter: int | None = None
    early_stopping: bool | None = None
    validation_fraction: float | None = None
    n_iter_no_change: int | None = None
    warm_start: bool = False

    _option_names: ClassVar = {
        "max_iter": "epochs",
        "validation_fraction": "validation-split",
        "n_iter_no_change": "patience",
    }
    _fixed_options = ("init",)

    def fit(self, X: Data, y: Data, sample_weight: Data = None, *, X_val: Data = None, y_val: Data = None) -> Self:
        """Trains on an array, a sparse matrix or a frame. `X_val` and `y_val` replace the validation split."""
        return self._fit(X, y, sample_weight, validation=(X_val, y_val))

    @property
    def loss_(self) -> float:
        """The training loss of the epoch that was kept."""
        return self.loss_curve_[self._fitted().kept_epoch - 1]

    @property
    def best_loss_(self) -> float:
        """The least training loss of any epoch."""
        return min(self.loss_curve_)

    @property
    def validation_scores_(self) -> list[float] | None:
        """Each epoch's accuracy or R² on the validation rows; None without any."""
        figures = [epoch["validation"] for epoch in self.history_ if epoch["validation"]]
        return [epoch.get("accuracy", epoch.get("r2", np.nan)) for epoch in figures] or None

    @property
    def best_validation_score_(self) -> float | None:
        """The best of `validation_scores_`."""
        return max(scores) if (scores := self.validation_scores_) else None

    def _layers(self) -> tuple[list[Array], list[Array]]:
        try:
            weights, biases = _spinet.layers(self._fitted())
        except _spinet.InputError as error:
            raise AttributeError(f"{error}; model_.tensors() has every array") from None
        if self.model_.inputs and not self.model_.unnamed_inputs:  # a column that was left out weighs nothing
            rows = dict(zip(self.model_.inputs, weights[0], strict=True))
            weights[0] = np.array([rows.get(name, np.zeros_like(biases[0])) for name in self._column_names()])
        return weights, biases

    def _own_options(self, rows: int) -> dict[str, Any]:
        options = super()._own_options(rows)
        if self.early_stopping not in (None, False, True):
            raise _spinet.InputError(f"early_stopping must be None, True or False, not {self.early_stopping!r}")
        if self.early_stopping is not None and not self.early_stopping:
            if self.validation_fraction is not None or options["patience"] is not None:
                raise _spinet.InputError("validation_fraction and n_iter_no_change have no use without early_stopping")
            options |= {"validation-split": 0, "patience": 0}
        elif self.early_stopping:  # what the word means in scikit-learn
            options["validation-split"] = 0.1 if self.validation_fraction is None else self.validation_fraction
            options["patience"] = 10 if options["patience"] is None else options["patience"]
        return options

    def _task_options(self, *, partial: bool, resume: bool) -> dict[str, Any]:
        options = super()._task_options(partial=partial, resume=resume)
        if partial:
            if self.early_stopping:
                raise _spinet.InputError("partial_fit does not support early_stopping=True")
            options |= {"epochs": 1, "validation-split": 0, "patience": 0}
        return options


def _target_names(table: _spinet.Table, y: Data, count: int) -> list[str]:
    """A series or frame gives its names to the model, so that the command finds the targets in a file."""
    names: list[Any] = _tables.frame_names(y) or [getattr(y, "name", None)]
    if len(set(names)) != count or not all(isinstance(name, str) and name.strip() for name in names):
        names = ["label"] if count == 1 else [f"target{place + 1}" for place in range(count)]
    return [_tables.unused_name(table, str(name)) for name in names]


def _add_targets(table: _spinet.Table, names: list[str], targets: list[Cells]) -> None:
    if len(targets) != len(names):
        raise _spinet.InputError(f"y has {len(targets)} columns, but the model has {len(names)} targets")
    if len(targets[0].values) != table.rows:
        counts = [table.rows, len(targets[0].values)]
        raise _spinet.InputError(f"Found input variables with inconsistent numbers of samples: {counts}")
    for name, cells in zip(names, targets, strict=True):
        _tables.add_column(table, name, cells)


def _add_weights(table: _spinet.Table, sample_weight: Data) -> str:
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (table.rows,)):
        raise _spinet.InputError(f"sample_weight.shape == {weights.shape}, expected {(table.rows,)}")
    name = _tables.unused_name(table, "sample_weight")
    _tables.add_column(table, name, Cells(np.broadcast_to(weights, table.rows)))
    return name
