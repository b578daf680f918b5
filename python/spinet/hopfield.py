"""The Hopfield memory."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from typing_extensions import Self

from . import _labels, _spinet, _tables
from ._estimator import Estimator, parameters
from ._running import Seed, spell
from ._tables import Array, Cells, Data


@dataclass(frozen=True)
class Recollections:
    """What became of each probe. Every field has an entry for each."""

    states: Array
    labels: Array
    """Of the likeliest candidate, whatever the outcome."""
    outcomes: list[str]
    """'stored', 'ambiguous', 'unknown', 'inverted', 'spurious' or 'cycle'."""
    energies: Array
    steps: Array
    candidates: Array
    """The rows of `patterns_` that the probe could be, likeliest first; -1 where there are no more."""
    probabilities: Array


@parameters
class HopfieldNetwork(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """A memory that stores rows of 0 and 1, or of -1 and 1, and repairs noisy ones. NaN is an unknown pixel.

    Parameters
    ----------
    rule : 'dense' (the default), 'hebb', 'storkey', 'projection', 'margin' or 'unlearning'.
    sharpness : dense: the factor on overlaps in the exponential.
    degree : dense: use a polynomial of this degree instead.
    dreams : unlearning: how many states are unlearnt.
    binarize : take any numbers, and those above this as on. None refuses all but two values.
    random_state, n_jobs, options : as in `MLPClassifier`.
    """

    rule: Literal["dense", "hebb", "storkey", "projection", "margin", "unlearning"] | None = None
    _: KW_ONLY
    sharpness: float | None = None
    degree: int | None = None
    dreams: int | None = None
    binarize: float | None = None
    random_state: Seed = None

    _kind = "hopfield"
    _option_names: ClassVar = {name: name for name in ("rule", "sharpness", "degree", "dreams")}

    def fit(self, X: Data, y: Data = None) -> Self:
        """Stores the rows of X, with a label for each: y, or else its number from 1."""
        return self._store(self._first_table(X)[0], y, resume=False)

    def partial_fit(self, X: Data, y: Data = None) -> Self:
        """Stores more rows. The result is that of storing all at once."""
        return self._store(self._table(X), y, resume=True) if hasattr(self, "model_") else self.fit(X, y)

    def recall(
        self,
        X: Data,
        *,
        dynamics: Literal["async", "sync"] | None = None,
        temperature: float | None = None,
        sweeps: int | None = None,
        steps: int | None = None,
        candidates: int | None = None,
        noise: float | None = None,
    ) -> Recollections:
        """Lets each probe settle, and says how far to trust the result. The options are those of `spinet recall`."""
        model, table = self._fitted(), self._table(X)
        options = {"dynamics": dynamics, "temperature": temperature, "sweeps": sweeps, "steps": steps}
        with self._running() as job:
            fields = _spinet.recall(model, table, spell(options | {"candidates": candidates, "noise": noise}), job)
        return Recollections(labels=self.labels_[fields["candidates"][:, 0]], **fields)

    def transform(self, X: Data) -> Array:
        """The state in which each probe settles."""
        return self.recall(X, candidates=1).states

    def predict(self, X: Data) -> Array:
        """The label of the pattern that each probe most likely is."""
        return self.recall(X, candidates=1).labels

    @property
    def patterns_(self) -> Array:
        """The stored patterns, in the order of `labels_`."""
        return _spinet.patterns(self._fitted())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _checked(self, X: Data) -> Data:
        X = super()._checked(X)
        if self.binarize is None or (numbers := _tables.as_numbers(X)) is None:
            return X
        bits = np.where(np.isnan(numbers), np.float32(np.nan), numbers > self.binarize)
        return _tables.like(X, bits)

    def _store(self, table: _spinet.Table, y: Data, *, resume: bool) -> Self:
        known = {str(label): label for label in self.labels_.tolist()} if resume else {}
        implied = {}
        if y is not None:
            classes, codes = _labels.encode(y)
            if len(codes) != table.rows:
                raise _spinet.InputError(f"X has {table.rows} rows, but y has {len(codes)} labels")
            implied["target"] = [name := _tables.unused_name(table, "label")]
            _tables.add_column(table, name, Cells(codes, _labels.spell(classes)))
            known |= dict(zip(_labels.spell(classes), classes.tolist(), strict=True))
        self._train(table, implied, resume=resume)
        stored = _spinet.pattern_labels(self.model_)
        self.labels_: Array = (
            np.array([known[s] for s in stored]) if known.keys() >= set(stored) else _labels.parse(stored)
        )
        return self

    @classmethod
    def _from_model(cls, model: _spinet.Model) -> Self:
        memory = super()._from_model(model)
        memory.labels_ = _labels.parse(_spinet.pattern_labels(model))
        if model.inputs:
            memory._reads_block = False
            memory.feature_names_in_, memory.n_features_in_ = np.array(model.inputs, object), len(model.inputs)
        return memory
