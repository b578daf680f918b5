"""The classic neural networks, fast: scikit-learn estimators on spinet's engine."""

import os
from typing import Any

from . import _spinet
from ._estimator import Estimator
from ._running import SpinetWarning
from ._spinet import Error, InputError, simd_level
from .annealing import AnnealResult, anneal
from .bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB, NaiveBayes
from .boltzmann import BernoulliRBM, BoltzmannMachine
from .hopfield import HopfieldNetwork, Recollections
from .linear import DeltaClassifier, DeltaRegressor, Perceptron, ThresholdNetwork
from .mlp import MLPClassifier, MLPRegressor

__all__ = [
    "AnnealResult",
    "BernoulliNB",
    "BernoulliRBM",
    "BoltzmannMachine",
    "CategoricalNB",
    "ComplementNB",
    "DeltaClassifier",
    "DeltaRegressor",
    "Error",
    "GaussianNB",
    "HopfieldNetwork",
    "InputError",
    "MLPClassifier",
    "MLPRegressor",
    "MultinomialNB",
    "NaiveBayes",
    "Perceptron",
    "Recollections",
    "SpinetWarning",
    "ThresholdNetwork",
    "anneal",
    "load",
    "simd_level",
]
__version__ = _spinet.version()

_ESTIMATORS: dict[tuple[str, str], type[Estimator]] = {
    ("mlp", "classification"): MLPClassifier,
    ("mlp", "regression"): MLPRegressor,
    ("bayes", "classification"): NaiveBayes,
    ("perceptron", "classification"): Perceptron,
    ("delta", "classification"): DeltaClassifier,
    ("delta", "regression"): DeltaRegressor,
    ("rbm", "unsupervised"): BernoulliRBM,
    ("boltzmann", "unsupervised"): BoltzmannMachine,
    ("hopfield", "unsupervised"): HopfieldNetwork,
}


def load(path: str | os.PathLike[str]) -> Any:
    """The fitted estimator in a model file, from `save` or from `spinet train`. Unlike a pickle, it runs no code."""
    model = _spinet.Model.load(path)
    return _ESTIMATORS[model.kind, model.task]._from_model(model)
