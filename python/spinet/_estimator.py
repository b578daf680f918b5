"""What all estimators share: parameters as the engine's options, inputs as its tables, and the model file."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted
from typing_extensions import Self, dataclass_transform

from . import _spinet, _tables
from ._running import COLUMN_KINDS, Seed, running, spell, thread_count
from ._spinet import Answer
from ._tables import Array, Data

_LEAST_PIXELS = 64  # a narrower array of bytes is a table of small numbers
_SPELLINGS = {"logistic": "sigmoid", "adaptive": "plateau", "squared_error": "mse", "log_loss": "cross-entropy"}


_Class = TypeVar("_Class", bound=type)


@dataclass_transform(eq_default=False)
def parameters(cls: _Class) -> _Class:
    """Makes `__init__` from the fields of a class and its bases. scikit-learn reads the parameters from there."""
    return cast(_Class, dataclass(eq=False, repr=False)(cls))


@parameters
class Estimator(BaseEstimator):
    """A model of the engine. Subclasses name its kind and their parameters."""

    _: KW_ONLY
    n_jobs: int | None = None
    options: Mapping[str, Any] | None = None

    _kind: ClassVar[str]
    _option_names: ClassVar[Mapping[str, str]] = {}
    """The engine's option for each parameter that passes straight through."""
    _fixed_options: ClassVar[Sequence[str]] = ()
    """Options that only a new model takes."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that `spinet.load` and the `spinet` command read, whole or not at all."""
        self._fitted().save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _fitted(self) -> _spinet.Model:
        check_is_fitted(self)
        return self.model_

    def _own_options(self, rows: int) -> dict[str, Any]:
        given = {option: getattr(self, parameter) for parameter, option in self._option_names.items()}
        return {
            name: _SPELLINGS.get(value, value) if isinstance(value, str) else value for name, value in given.items()
        }

    def _running(
        self, *, warn: bool = True, batch: bool = False, draws: bool = True
    ) -> AbstractContextManager[_spinet.Job]:
        """A job that `draws` no random numbers leaves the user's generator as it is."""
        state, verbose = getattr(self, "random_state", None) if draws else None, getattr(self, "verbose", False)
        return running(state, self.n_jobs, names=self._option_names, verbose=bool(verbose), warn=warn, batch=batch)

    def _train(
        self, table: _spinet.Table, implied: Mapping[str, Any], *, resume: bool, partial: bool = False, **extras: Any
    ) -> None:
        """`implied` holds the options that follow from the call and its data; they come before the parameters."""
        own, more = spell(self._own_options(table.rows)), spell(self.options or {})
        if twice := sorted(own.keys() & more.keys() | {"model", "target", "task", "classes", "weight"} & more.keys()):
            raise _spinet.InputError(f"options repeats what the estimator sets itself: {', '.join(twice)}")
        options = spell({"model": self._kind, **own, **more, **implied})
        if resume:
            options = {name: value for name, value in options.items() if name not in self._fixed_options}
        with self._running(warn=False, batch=partial) as job:
            model = _spinet.train(table, options, job, resume=self._fitted() if resume else None, **extras)
        self.model_: _spinet.Model = model

    def _first_table(self, X: Data, *, partial: bool = False) -> tuple[_spinet.Table, dict[str, Any]]:
        """Starts afresh. Returns the table, and the column options that a frame's types imply."""
        for attribute in ("model_", "feature_names_in_"):
            self.__dict__.pop(attribute, None)
        X, names = self._checked(X), _tables.frame_names(X)
        self.n_features_in_: int = X.shape[1]
        self._reads_block = False
        table = _spinet.Table("X")
        if names is not None:
            if len(set(names)) < len(names):
                raise _spinet.InputError("X has several columns of one name; rename them")
            self.feature_names_in_: Array = np.array(names, object)
        elif (numbers := _tables.as_numbers(X)) is not None:
            _tables.set_block(table, numbers, keep_bytes=X.shape[1] >= _LEAST_PIXELS)
            self._reads_block = True
            return table, {}
        else:
            table.number_columns()
        given = {name.replace("-", "_"): value for name, value in (self.options or {}).items()}
        kinds = {kind: _listed(given.get(kind)) for kind in COLUMN_KINDS}
        settled = {name for listed in kinds.values() for name in listed}
        names = self._column_names()
        declared = _tables.add_columns(table, X, names, range(len(names)))
        if partial:  # a first batch is too little to call a column constant, or an ID
            declared = dict.fromkeys(names, "numbers") | declared
        for name, kind in declared.items():
            if kind and name not in settled:
                kinds[kind].append(name)
        return table, {kind: listed for kind, listed in kinds.items() if listed}

    def _table(self, X: Data, source: str = "X") -> _spinet.Table:
        """Rows for the fitted model, or for the one whose first table was just made."""
        X, names = self._checked(X), _tables.frame_names(X)
        table = _spinet.Table(source)
        if names is None or not hasattr(self, "feature_names_in_"):
            if X.shape[1] != self.n_features_in_:
                raise _spinet.InputError(
                    f"{source} has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input"
                )
            if self._reads_block and (numbers := _tables.as_numbers(X)) is not None:
                _tables.set_block(table, numbers, keep_bytes=X.shape[1] >= _LEAST_PIXELS)
                return table
            names = self._column_names()
        wanted = set(self.model_.inputs if hasattr(self, "model_") else ())
        if not wanted or not wanted <= set(names):  # the engine forgives spaces and case, or names what is lacking
            wanted = set(names)
        _tables.add_columns(table, X, names, (place for place, name in enumerate(names) if name in wanted))
        return table

    def _checked(self, X: Data) -> Data:
        if _tables.is_frame(X) and 0 not in X.shape:
            return X
        if np.ma.is_masked(X):
            X = X.astype(np.float64).filled(np.nan)
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)  # keeps numbers and gaps beside the text
        sparse = not hasattr(X, "tocsr") or (self.__sklearn_tags__().input_tags.sparse and "csr")
        return check_array(X, accept_sparse=sparse, dtype=None, ensure_all_finite=False, estimator=self, input_name="X")

    def _column_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [str(place + 1) for place in range(self.n_features_in_)]

    def _answers(self, X: Data, answer: Answer = Answer.outputs) -> Array:
        # One row takes microseconds, so nothing comes before the short way.
        if type(X) is np.ndarray and (model := self.__dict__.get("model_")) is not None:
            answers: Array | None = model.predict_array(X, answer, thread_count(self.n_jobs))
            if answers is not None:
                return answers
        model, table = self._fitted(), self._table(X)
        with self._running(draws=False) as job:
            found: Array = model.predict(table, answer, job)
        return found

    @classmethod
    def _from_model(cls, model: _spinet.Model) -> Self:
        estimator = cls()
        estimator.model_ = model
        estimator._reads_block = model.unnamed_inputs > 0
        names = [name for name, kind, detail in model.columns() if kind != "target" and detail != "the row weights"]
        estimator.n_features_in_ = model.unnamed_inputs or len(names)
        if not model.unnamed_inputs:
            estimator.feature_names_in_ = np.array(names, object)
        return estimator


@parameters
class Iterative(Estimator):
    """An estimator that learns in epochs."""

    _: KW_ONLY
    random_state: Seed = None
    verbose: bool | int = False

    @property
    def n_iter_(self) -> int:
        """The epochs that training ran."""
        return len(self._fitted().history())

    @property
    def loss_curve_(self) -> list[float]:
        """The mean training loss of each epoch. Regression targets are standardised."""
        return [epoch["loss"] for epoch in self._fitted().history()]

    @property
    def history_(self) -> list[dict[str, Any]]:
        """For each epoch: `learning_rate`, `loss`, and the `training` and `validation` figures by name."""
        return self._fitted().history()


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names or ()]
