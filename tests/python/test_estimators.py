import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn import naive_bayes
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import blobs, orders

import spinet


@pytest.mark.parametrize(
    ("name", "given", "attributes"),
    [
        ("GaussianNB", {"var_smoothing": 0, "priors": [0.2, 0.3, 0.5]}, "theta_ var_ class_prior_"),
        ("MultinomialNB", {"alpha": 0.5}, "feature_count_ feature_log_prob_ class_log_prior_"),
        ("MultinomialNB", {"fit_prior": False}, "class_log_prior_"),
        ("ComplementNB", {}, "feature_count_ feature_log_prob_"),
        ("BernoulliNB", {"binarize": 2}, "feature_count_ feature_log_prob_"),
        ("CategoricalNB", {}, "n_categories_ category_count_ feature_log_prob_"),
    ],
)
def test_naive_bayes_agrees_with_scikit_learn(name, given, attributes):
    X, y = blobs()
    X = np.clip(np.round(np.abs(X)), 0, 3) if name != "GaussianNB" else X
    weights = np.random.default_rng(0).integers(1, 4, len(y))
    ours, theirs = (getattr(module, name)(**given).fit(X, y, weights) for module in (spinet, naive_bayes))
    for attribute in ["class_count_", *attributes.split()]:
        np.testing.assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), 1e-9)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    np.testing.assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-9)
    np.testing.assert_allclose(ours.predict_joint_log_proba(X), theirs.predict_joint_log_proba(X), atol=1e-9)


@pytest.mark.parametrize("kind", [spinet.GaussianNB, spinet.MultinomialNB, spinet.BernoulliNB, spinet.CategoricalNB])
@pytest.mark.parametrize("wrap", [np.asarray, lambda X: pd.DataFrame(X, columns=list("abcde"))])
def test_naive_bayes_row_by_row_equals_one_fit(kind, wrap):
    X, y = blobs(40)
    X = np.round(np.abs(X))
    model = kind()
    for row in range(len(y)):
        model.partial_fit(wrap(X[row : row + 1]), y[row : row + 1], classes=[2, 0, 1])
    np.testing.assert_allclose(model.predict_proba(wrap(X)), kind().fit(wrap(X), y).predict_proba(wrap(X)), atol=1e-6)


@pytest.mark.parametrize("kind", [spinet.MLPClassifier, spinet.Perceptron, spinet.DeltaClassifier])
@pytest.mark.parametrize("batch", [1, 50])
def test_partial_fit_learns(kind, batch):
    X, y = blobs(600)
    model = kind().partial_fit(X[y == 0][:batch], np.zeros(batch, int), classes=[0, 1, 2])
    for first in np.tile(np.arange(0, 600, batch), 1 if batch == 1 else 8):
        model.partial_fit(X[first : first + batch], y[first : first + batch])
    assert model.score(*blobs(seed=1)) > 0.9
    with pytest.raises(ValueError, match="not in classes"):
        model.partial_fit(X[:1], [7])


def test_one_large_row_is_enough_to_start_from():
    X = np.random.default_rng(0).uniform(100, 900, (500, 3))
    y, model = X @ [30, -10, 20], spinet.MLPRegressor()
    for row in range(len(y)):
        model.partial_fit(X[row : row + 1], y[row : row + 1])
    assert model.score(X, y) > 0.9


def test_defaults_learn_digits():
    X, y = load_digits(return_X_y=True)
    assert spinet.MLPClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.95


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: pd.DataFrame(X).add_prefix("x")])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("width", [5, 210])
@pytest.mark.filterwarnings("ignore::spinet.SpinetWarning")
def test_weights_are_in_the_units_of_the_data(form, classes, width):
    X, y = blobs(100, width, classes)
    X = X * 7 + 3
    X[:, 1] = 0
    net = spinet.MLPClassifier(8, recipe="plain").fit(form(X), y)
    sums = np.maximum(X @ net.coefs_[0] + net.intercepts_[0], 0) @ net.coefs_[1] + net.intercepts_[1]
    expected = softmax(sums, 1) if classes > 2 else np.c_[expit(-sums), expit(sums)]
    np.testing.assert_allclose(net.predict_proba(form(X)), expected, atol=1e-4)
    line = spinet.Perceptron().fit(form(X), y)
    np.testing.assert_allclose(
        line.decision_function(form(X)), (X @ line.coef_.T + line.intercept_).squeeze(), atol=1e-2
    )


def test_weights_of_an_encoded_model_are_not_passed_off_as_plain():
    assert not hasattr(spinet.MLPClassifier().fit(*blobs()), "coefs_")
    model = spinet.DeltaRegressor().fit(*orders())
    assert not hasattr(model, "coef_")
    assert model.weights_["region=south"] - model.weights_["region=north"] == pytest.approx(1, abs=0.1)


def test_the_delta_rule_approaches_least_squares():
    X, _ = blobs()
    y = X @ np.arange(10).reshape(5, 2) + [100, -5] + np.random.default_rng(0).normal(0, 0.1, (len(X), 2))
    ours, exact = spinet.DeltaRegressor().fit(X, y), LinearRegression().fit(X, y)
    np.testing.assert_allclose(ours.coef_, exact.coef_, atol=0.01)
    np.testing.assert_allclose(ours.intercept_, exact.intercept_, atol=0.02)


def test_alpha_is_on_the_scale_of_scikit_learn():
    X = StandardScaler().fit_transform(blobs(100)[0])
    y = X @ np.arange(5)
    net = spinet.MLPRegressor((), recipe="plain", solver="sgd", alpha=30, batch_size=100, max_iter=1000).fit(X, y)
    np.testing.assert_allclose(net.coefs_[0].ravel(), Ridge(30).fit(X, y).coef_, atol=1e-2)


@pytest.mark.parametrize("kind", [spinet.MLPClassifier, spinet.DeltaClassifier, spinet.NaiveBayes])
def test_class_weights_move_the_answer(kind):
    X, y = np.random.default_rng(0).normal(size=(400, 1)), np.where(np.arange(400) % 10 == 0, "rare", "usual")
    with pytest.warns(spinet.SpinetWarning, match="no better than always answering"):
        assert kind().fit(X, y).predict_proba(X)[:, 0].mean() < 0.2
        assert kind(class_weight="balanced").fit(X, y).predict_proba(X)[:, 0].mean() == pytest.approx(0.5, abs=0.12)
        assert kind(class_weight={"rare": 81}).fit(X, y).predict_proba(X)[:, 0].mean() > 0.7


@pytest.mark.parametrize("model", [spinet.MLPRegressor((), recipe="plain", max_iter=300), spinet.DeltaRegressor()])
def test_weights_count_as_rows(model):
    X, classes = blobs()
    y, weights = X[:, 0] * classes, np.array([0, 1, 5])[classes]
    expected = LinearRegression().fit(X.repeat(weights, 0), y.repeat(weights)).predict(X)
    assert np.abs(model.fit(X, y, weights).predict(X) - expected).mean() < 0.05 * y.std()


def test_own_validation_rows_give_a_curve():
    (X, y), (held, truth) = blobs(), blobs(77, seed=1)
    model = spinet.MLPClassifier(recipe="plain", dropout=0.2, max_iter=7, early_stopping=True)
    model.fit(X, y, X_val=held, y_val=truth)
    assert model.n_iter_ == len(model.loss_curve_) == len(model.validation_scores_) == 7
    assert model.validation_scores_[model.model_.kept_epoch - 1] == pytest.approx(model.score(held, truth))
    assert model.model_.settings()["dropout"] == "0.2"
    assert spinet.MLPClassifier(early_stopping=False).fit(X, y).validation_scores_ is None


def test_a_regressor_is_validated_by_r2():
    (X, y), (held, truth) = orders(), orders(100, seed=1)
    model = spinet.MLPRegressor(recipe="plain", max_iter=5).fit(X, y, X_val=held, y_val=truth)
    assert model.best_validation_score_ == pytest.approx(model.score(held, truth), abs=1e-4)


def test_warm_start_goes_on():
    model = spinet.MLPClassifier(recipe="plain", init="he", max_iter=3, warm_start=True).fit(*blobs())
    assert np.all(np.diff(pickle.loads(pickle.dumps(model)).fit(*blobs()).loss_curve_) < 0)
    assert model.fit(*blobs()).n_iter_ == 6


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), spinet.MLPClassifier(recipe="plain", max_iter=10))
    with pytest.warns(spinet.SpinetWarning, match="no better"):
        search = GridSearchCV(pipeline, {"mlpclassifier__learning_rate_init": [1e-9, 1e-2]}, cv=2).fit(*blobs())
    assert search.best_params_ == {"mlpclassifier__learning_rate_init": 1e-2}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"solver": "lbfgs"}, "solver: expected one of"),
        ({"learning_rate_init": -1}, "learning_rate_init must be above 0"),
        ({"max_iter": 2.5}, "max_iter: expected a whole number"),
        ({"options": {"colour": 1}}, "there is no option 'colour'"),
        ({"options": {"bins": 4}}, "does not use bins"),
        ({"max_iter": 2, "options": {"epochs": 3}}, "repeats"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_parameter_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        spinet.MLPClassifier(**given).fit(*blobs())


def test_a_parameter_that_we_lack_is_an_error():
    with pytest.raises(TypeError, match="nesterovs_momentum"):
        spinet.MLPClassifier(nesterovs_momentum=False)


def test_explanations_name_the_word():
    X, _ = orders()
    model = spinet.NaiveBayes().fit(X[["note", "gift"]], X["note"].str.contains("great"))
    assert model.explain(X[:1], 1)[0][0][0] == "note:" + X["note"][0].split()[-1]


def test_a_half_adder_of_threshold_units():
    network = spinet.ThresholdNetwork([[([1, 1], -0.5), ([1, 1], -1.5)], [([0, 1], -0.5), ([1, -1], -0.5)]])
    assert pickle.loads(pickle.dumps(network)).run([[0, 0], [0, 1], [1, 1]]).tolist() == [[0, 0], [0, 1], [1, 0]]
    assert network.run([1, 0]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="3"):
        network.run([1, 0, 1])
