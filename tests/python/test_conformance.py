import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import spinet

ESTIMATORS = [
    spinet.MLPClassifier(),
    spinet.MLPRegressor(),
    spinet.Perceptron(),
    spinet.DeltaClassifier(),
    spinet.DeltaRegressor(),
    spinet.NaiveBayes(),
    spinet.GaussianNB(),
    spinet.MultinomialNB(),
    spinet.ComplementNB(),
    spinet.BernoulliNB(),
    spinet.CategoricalNB(),
    spinet.BernoulliRBM(4, n_iter=5),
    spinet.BoltzmannMachine(2, n_iter=5, visible="binary"),
    spinet.HopfieldNetwork(binarize=0.5),
]


WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]

# scikit-learn exempts its own Perceptron and SGD models alike, and checks its MLPs with whole batches, in float64.
STOCHASTIC = dict.fromkeys(WEIGHT_CHECKS, "repeated rows change the order of the steps; see test_weights_count_as_rows")
NEGATIVE = {"check_class_weight_classifiers": "it feeds negative counts; scikit-learn's own has no class_weight"}
FRACTIONS = dict.fromkeys(
    [*WEIGHT_CHECKS, "check_classifiers_one_label_sample_weights"],
    "it feeds fractions as category codes, which scikit-learn cuts off and we refuse",
)
EXEMPTIONS = {
    spinet.MLPClassifier: STOCHASTIC,
    spinet.MLPRegressor: STOCHASTIC,
    spinet.Perceptron: STOCHASTIC,
    spinet.DeltaClassifier: STOCHASTIC,
    spinet.DeltaRegressor: STOCHASTIC,
    spinet.MultinomialNB: NEGATIVE,
    spinet.ComplementNB: NEGATIVE,
    spinet.CategoricalNB: NEGATIVE | FRACTIONS,
    spinet.HopfieldNetwork: {"check_estimators_pickle": "it stores rows with NaN, which only probes may have"},
}


@pytest.mark.filterwarnings("ignore::spinet.SpinetWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=lambda e: EXEMPTIONS.get(type(e), {}), xfail_strict=True)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
