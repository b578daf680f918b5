"""Boltzmann machines, restricted and general."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from typing_extensions import Self

from . import _spinet, _tables
from ._estimator import Iterative, parameters
from ._running import Seed, running, spell
from ._tables import Array, Data


@parameters
class _Machine(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Iterative):
    n_components: int | None = None
    _: KW_ONLY
    learning_rate: float | None = None
    batch_size: int | None = None
    n_iter: int | None = None
    recipe: Literal["auto", "plain"] | None = None
    sampler: str | None = None
    sweeps: int | None = None
    chains: int | None = None
    visible: Literal["binary", "gaussian"] | None = None
    centred: bool | None = None

    _option_names: ClassVar = {
        "n_components": "hidden",
        "learning_rate": "learning-rate",
        "batch_size": "batch-size",
        "n_iter": "epochs",
        **{name: name for name in ("recipe", "sampler", "sweeps", "chains", "visible", "centred")},
    }
    _fixed_options = ("visible", "edges")

    def fit(self, X: Data, y: Data = None, *, X_val: Data = None) -> Self:
        """Learns the distribution of the rows. `X_val` gives rows on which to choose the best epoch."""
        table, implied = self._first_table(X)
        validation = None if X_val is None else self._table(X_val, "X_val")
        self._train(table, implied, resume=False, validation=validation, links=self._links())
        return self

    def partial_fit(self, X: Data, y: Data = None) -> Self:
        """Learns from one more batch, in one pass."""
        resume = hasattr(self, "model_")
        table, implied = (self._table(X), {}) if resume else self._first_table(X, partial=True)
        implied |= {"epochs": 1, "schedule": "constant"}
        self._train(table, implied, resume=resume, links=[] if resume else self._links())
        return self

    def transform(self, X: Data) -> Array:
        """The probability that each hidden unit is on, as float32."""
        return self._answers(X)

    def score_samples(self, X: Data) -> Array:
        """Each row's log-likelihood in nats, with its gaps summed out: exact for a small machine, else estimated."""
        model, table = self._fitted(), self._table(X)
        with self._running(warn=False) as job:
            return _spinet.log_likelihoods(model, table, job)

    def score(self, X: Data, y: Data = None) -> float:
        """The mean log-likelihood."""
        return float(self.score_samples(X).mean())

    def sample(
        self,
        n_samples: int = 1,
        *,
        clamp: Mapping[str | int, Any] | None = None,
        sweeps: int | None = None,
        random_state: Seed = None,
    ) -> Data:
        """Draws rows: an array or, for a model of named columns, a dict of columns, which pandas and polars take.

        `clamp` holds some columns, by name or by index from 0, at given values.
        """
        clamps = {self._unit_name(column): value for column, value in (clamp or {}).items()}
        options = spell({"count": n_samples, "clamp": clamps or None, "sweeps": sweeps})
        seed = self.random_state if random_state is None else random_state
        with running(seed, self.n_jobs, names={"n_samples": "count"}, warn=False) as job:
            return _tables.to_python(_spinet.sample(self._fitted(), options, job))

    def fill(self, X: Data) -> Data:
        """The rows with the likeliest value in each gap, in the form that `sample` gives."""
        model, table = self._fitted(), self._table(X)
        with self._running() as job:
            return _tables.to_python(_spinet.fill(model, table, job))

    @property
    def units_(self) -> list[str]:
        """The visible units, such as "age" or "sex=female", and then the hidden ones."""
        return _spinet.unit_names(self._fitted())

    @property
    def intercept_visible_(self) -> Array:
        return np.asarray(self._terms().diagonal()[: self._visible()])

    @property
    def intercept_hidden_(self) -> Array:
        return np.asarray(self._terms().diagonal()[self._visible() :])

    @property
    def _n_features_out(self) -> int:
        return len(self._fitted().features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _visible(self) -> int:
        return len(self.units_) - self._n_features_out

    def _terms(self) -> Any:
        """Units x units: the biases on the diagonal, and each link once, above it."""
        first, second, weights = _spinet.couplings(self._fitted())
        places = (np.minimum(first, second), np.maximum(first, second))
        return sparse.csr_array((weights, places), shape=(len(self.units_),) * 2)

    def _unit_name(self, column: str | int) -> str:
        return column if isinstance(column, str) else self._column_names()[column]

    def _links(self) -> list[tuple[str, str]]:
        return []


class BernoulliRBM(_Machine):
    """A restricted Boltzmann machine: features, likelihoods, samples and filled gaps, for bits, numbers and categories.

    A parameter that is None is chosen from the data.

    Parameters
    ----------
    n_components : hidden units.
    learning_rate, batch_size : the size of a step, and its rows.
    n_iter : epochs.
    recipe : 'auto', or 'plain' for the textbook.
    sampler : 'pcd', 'cd' or 'tempering'.
    sweeps : Gibbs sweeps in a step, the k of CD-k.
    chains : states in the free phase.
    visible : what numbers other than 0 and 1 become: 'binary' or 'gaussian' units.
    centred : whether the gradient is centred (Melchior, Fischer and Wiskott, 2016).
    random_state, n_jobs, verbose, options : as in `MLPClassifier`.
    """

    _kind = "rbm"

    @property
    def components_(self) -> Array:
        """The weights, hidden units x visible units."""
        visible = self._visible()
        return np.asarray(self._terms()[:visible, visible:].toarray().T)


@parameters
class BoltzmannMachine(_Machine):
    """A Boltzmann machine on any graph. With no hidden units, it solves the inverse Ising problem.

    Parameters
    ----------
    links : the linked pairs: columns by name or by index from 0, and hidden units as "h1", "h2". None links all.
    temperature : of the equilibrium.
    states : 'binary' (0 and 1) or 'spin' (-1 and 1). None is as in the data.
    sampler : 'exact', 'anneal' or 'pcd'.

    The others are those of `BernoulliRBM`.
    """

    _: KW_ONLY
    links: Sequence[tuple[str | int, str | int]] | None = None
    temperature: float | None = None
    states: Literal["binary", "spin"] | None = None

    _kind = "boltzmann"
    _option_names: ClassVar = {**_Machine._option_names, "temperature": "temperature", "states": "states"}

    @property
    def couplings_(self) -> Array:
        """The symmetric weights between `units_`. A positive one favours units that agree."""
        links = sparse.triu(self._terms(), 1).toarray()
        return np.asarray(links + links.T)

    def _links(self) -> list[tuple[str, str]]:
        if self.links is not None and len(self.links) == 0:
            raise _spinet.InputError("links is empty; None links all pairs")
        return [(self._unit_name(a), self._unit_name(b)) for a, b in (() if self.links is None else self.links)]
