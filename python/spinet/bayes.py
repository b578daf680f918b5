"""Naive Bayes: one model of mixed columns, and scikit-learn's five of one distribution each."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from sklearn.utils.validation import check_non_negative
from typing_extensions import Self

from . import _labels, _spinet, _tables
from ._estimator import parameters
from ._spinet import Answer
from ._supervised import Classifier, ClassWeight, Explainable
from ._tables import Array, Data

Priors: TypeAlias = Sequence[float] | Array | Mapping[Any, float] | Literal["uniform"] | None


@parameters
class _Bayes(Classifier, Explainable):
    _: KW_ONLY
    class_weight: ClassWeight = None

    _kind = "bayes"
    _fixed_options = ("distribution", "bins", "binarize")
    _distribution: ClassVar[str | None] = None

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Trains on an array, a sparse matrix or a frame. Missing values drop out of the product."""
        return self._fit(X, y, sample_weight)

    def predict_proba(self, X: Data) -> Array:
        """P(class | row), in the order of `classes_`, in double precision."""
        return self._answers(X, Answer.softmax)

    def predict_joint_log_proba(self, X: Data) -> Array:
        """log P(class) + log P(row | class), in double precision."""
        return self._answers(X, Answer.scores)

    def predict_log_proba(self, X: Data) -> Array:
        """log P(class | row), in double precision."""
        return self._answers(X, Answer.log_softmax)

    @property
    def class_count_(self) -> Array:
        """The weight of each class's training rows."""
        return _spinet.bayes(self._fitted())[0]

    @property
    def class_log_prior_(self) -> Array:
        return _spinet.bayes(self._fitted())[1]

    @property
    def class_prior_(self) -> Array:
        return np.asarray(np.exp(self.class_log_prior_))

    def _term(self) -> dict[str, Any]:
        terms = _spinet.bayes(self._fitted())[2]
        if len(terms) > 1 or terms[0]["distribution"] != self._distribution:
            raise AttributeError("the columns do not share one distribution; weights_ has every parameter")
        return terms[0]

    def _own_options(self, rows: int) -> dict[str, Any]:
        options = super()._own_options(rows)
        priors = options["priors"]
        if isinstance(priors, Mapping):
            options["priors"] = _labels.respell(priors, self.classes_)
        return {"distribution": self._distribution} | options


@parameters
class NaiveBayes(_Bayes):
    """Naive Bayes for mixed columns: it chooses a distribution for each number, category, date and text.

    Parameters
    ----------
    distributions : overrides, such as `{"age": "binned"}`; or one name, for every column that can take it:
        'gaussian', 'binned', 'categorical', 'bernoulli', 'multinomial' or 'complement'.
    priors : 'uniform', a share for each class in order, or shares by label. None is as in the data.
    alpha : added to every count.
    var_smoothing : the least variance, as a share of each column's own.
    bins : the most bins of a binned number.
    binarize : a Bernoulli value above this is on.
    class_weight, n_jobs, options : as in `MLPClassifier`.
    """

    _: KW_ONLY
    distributions: Mapping[str, str] | str | None = None
    priors: Priors = None
    alpha: float | None = None
    var_smoothing: float | None = None
    bins: int | None = None
    binarize: float | None = None

    _option_names: ClassVar = {
        "distributions": "distribution",
        "priors": "priors",
        "alpha": "smoothing",
        "var_smoothing": "variance-floor",
        "bins": "bins",
        "binarize": "binarize",
    }


@parameters
class GaussianNB(_Bayes):
    """Naive Bayes with a normal distribution for each number. See `NaiveBayes` for the parameters."""

    _: KW_ONLY
    priors: Priors = None
    var_smoothing: float | None = None

    _distribution = "gaussian"
    _option_names: ClassVar = {"priors": "priors", "var_smoothing": "variance-floor"}

    @property
    def theta_(self) -> Array:
        """The mean of each column in each class."""
        return np.asarray(self._term()["means"])

    @property
    def var_(self) -> Array:
        """The variance of each column in each class."""
        return np.asarray(self._term()["variances"])


@parameters
class _Counting(_Bayes):
    _: KW_ONLY
    alpha: float | None = None
    fit_prior: bool = True
    class_prior: Priors = None

    _option_names: ClassVar = {"alpha": "smoothing", "class_prior": "priors"}

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Trains on an array, a sparse matrix or a frame. Missing values drop out of the product."""
        try:
            return self._fit(X, y, sample_weight)
        except _spinet.InputError:  # where negative values are the cause, say so in the words that callers look for
            if self._distribution != "bernoulli" and (numbers := _tables.as_numbers(self._checked(X))) is not None:
                check_non_negative(numbers, type(self).__name__)
            raise

    @property
    def feature_count_(self) -> Array:
        """The weighted sum of each column in each class."""
        return np.asarray(self._term()["counts"])

    @property
    def feature_log_prob_(self) -> Any:
        """log P(column | class)."""
        return self._term()["log_probabilities"]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self._distribution != "bernoulli"
        tags.classifier_tags.poor_score = True
        return tags

    def _own_options(self, rows: int) -> dict[str, Any]:
        options = super()._own_options(rows)
        return options | {"priors": "uniform"} if self.class_prior is None and not self.fit_prior else options


class MultinomialNB(_Counting):
    """Naive Bayes for counts, and for a frame's text, whose words it counts.

    `alpha` is added to every count. `class_prior` gives the priors; without it, `fit_prior=False` makes them equal.
    """

    _distribution = "multinomial"


class ComplementNB(_Counting):
    """`MultinomialNB` in the form of Rennie and others (2003), for classes of very different sizes."""

    _distribution = "complement"


@parameters
class BernoulliNB(_Counting):
    """Naive Bayes for values that are on (above `binarize`, by default 0) or off. See `MultinomialNB`."""

    _: KW_ONLY
    binarize: float | None = None

    _distribution = "bernoulli"
    _option_names: ClassVar = {**_Counting._option_names, "binarize": "binarize"}


class CategoricalNB(_Counting):
    """Naive Bayes for categories, as codes from 0 or as text. One that training never saw drops out of the product."""

    _distribution = "categorical"

    @property
    def n_categories_(self) -> Array:
        return np.asarray(np.diff(self._term()["starts"]))

    @property
    def category_count_(self) -> list[Array]:
        """For each column, the weight of each class and category."""
        return self._by_column("counts")

    @property
    def feature_log_prob_(self) -> list[Array]:
        """For each column, log P(category | class)."""
        return self._by_column("log_probabilities")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags

    def _by_column(self, field: str) -> list[Array]:
        term = self._term()
        return np.split(term[field], term["starts"][1:-1], axis=1)
