import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from support import blobs, orders

import spinet

CLASSIFIERS = [spinet.MLPClassifier, spinet.Perceptron, spinet.DeltaClassifier, spinet.NaiveBayes]


def as_polars(frame):
    columns = {name: [None if pd.isna(cell) else cell for cell in frame[name].tolist()] for name in frame}
    return pl.DataFrame(columns, schema_overrides={"region": pl.Categorical})


@pytest.mark.parametrize("width", [5, 210])
@pytest.mark.parametrize("kind", [spinet.MLPClassifier, spinet.GaussianNB])
def test_dtype_and_order_change_nothing(kind, width):
    X, y = blobs(100, width)
    X = np.round(X * 4)
    expected = kind().fit(X, y).predict_proba(X)
    wider = np.c_[X, X].astype(np.float32)
    forms = [X.astype(t) for t in ("f2", "f4", ">f8", "i1", "i8", object)]
    for form in [*forms, np.asfortranarray(X), wider[:, :width], X.repeat(2, 1)[:, ::2], X.tolist(), pd.DataFrame(X)]:
        assert np.array_equal(kind().fit(form, y).predict_proba(form), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_not_copied(dtype):
    X, y = blobs(20_000, 50)
    X = X.astype(dtype)
    tracemalloc.start()
    spinet.GaussianNB().fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize("kind", [*CLASSIFIERS, spinet.GaussianNB])
def test_doubles_keep_a_signal_that_floats_would_lose(kind):
    y = np.arange(200) % 2
    X = (1.7e9 + y + np.random.default_rng(0).normal(0, 0.1, 200))[:, None]
    assert kind().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kind", [spinet.MultinomialNB, spinet.Perceptron])
def test_sparse_rows_stay_sparse(kind):
    rows, y = np.arange(20_000), np.arange(20_000) % 2
    X = sparse.coo_array((np.ones(40_000), (np.r_[rows, rows], np.r_[y, 2 + rows * 25])), shape=(20_000, 1_000_000))
    assert kind().fit(X, y).score(X.tocsc(), y) == 1  # dense, it would be 160 GB


def test_repeated_sparse_entries_add_up():
    X = sparse.csr_array(([1.0, 2, 5], [0, 0, 1], [0, 2, 3]), shape=(2, 2))
    assert spinet.GaussianNB().fit(X, [0, 1]).theta_.tolist() == [[3, 0], [0, 5]]
    assert X.nnz == 3


def test_a_frame_needs_no_pipeline():
    (X, y), (new, truth) = orders(), orders(seed=1)
    model = spinet.DeltaRegressor().fit(X, y)
    kinds = {name: kind for name, kind, _ in model.model_.columns()}
    assert kinds == dict(score="target", amount="number", region="category", placed="date", note="text", gift="boolean")
    assert model.score(new, truth) > 0.85
    assert spinet.MLPRegressor().fit(X, y).score(new, truth) > 0.85
    assert spinet.NaiveBayes().fit(X, y >= 2).score(new, truth >= 2) > 0.85


def test_polars_gives_what_pandas_does():
    X, y = orders()
    expected = spinet.DeltaRegressor().fit(X, y).predict(X)
    assert np.array_equal(
        spinet.DeltaRegressor().fit(as_polars(X), pl.Series(y.tolist())).predict(as_polars(X)), expected
    )


def test_columns_are_matched_by_name():
    X, y = orders()
    model = spinet.DeltaRegressor().fit(X, y)
    assert np.array_equal(model.predict(X[X.columns[::-1]].assign(extra=1)), model.predict(X))
    assert np.allclose([model.predict(X[i : i + 1])[0] for i in range(30)], model.predict(X)[:30])
    with pytest.raises(ValueError, match="lacks the column 'region'"):
        model.predict(X.drop(columns="region"))


def test_an_unseen_category_gives_the_prior():
    model = spinet.CategoricalNB().fit(pd.DataFrame({"colour": ["red", "red", "red", "blue"]}), [0, 0, 0, 1])
    with pytest.warns(spinet.SpinetWarning, match="unseen in training, such as 'green'"):
        assert np.allclose(model.predict_proba(pd.DataFrame({"colour": ["green"]})), [[0.75, 0.25]])
    assert np.allclose(
        spinet.CategoricalNB().fit([[0], [0], [0], [1]], [0, 0, 0, 1]).predict_proba([[7]]), [0.75, 0.25]
    )


@pytest.mark.filterwarnings("ignore:column .1. repeats")
def test_rows_of_text_and_numbers():
    rows = [["red", 1.5], ["blue", None], ["red", 2.5], ["blue", 9.0]] * 5
    model = spinet.NaiveBayes().fit(rows, ["a", "b"] * 10)
    assert model.predict([["red", 2], ["blue", None]]).tolist() == ["a", "b"]


def test_a_dropped_column_is_announced():
    X, y = blobs()
    with pytest.warns(spinet.SpinetWarning, match=r"left out as an ID.*customer.*options\['categories'\]") as caught:
        spinet.NaiveBayes().fit(pd.DataFrame({"x": X[:, 0], "customer": [f"c{i}" for i in range(len(y))]}), y)
    assert caught[0].filename == __file__


def test_masked_values_are_missing():
    X = np.ma.masked_equal([[1], [3], [-999], [7]], -999)
    assert spinet.GaussianNB().fit(X, [0, 0, 0, 1]).theta_.tolist() == [[2], [7]]


@pytest.mark.parametrize(
    "labels", [["1", "01", " 1"], ["NA", "", "7"], ["10", "9", "a,b"], [-1.0, 5.0, 1e12], [2**60, 2**60 + 1, -3]]
)
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_labels_come_back_as_given(kind, labels):
    X, codes = blobs(90)
    y = np.array(labels)[codes]
    model = kind().fit(X, y)
    assert model.predict(X).dtype == y.dtype
    assert np.array_equal(model.classes_, np.unique(y))
    assert model.score(X, y) > 0.9
    assert model.partial_fit(X, y).score(X, y) > 0.9


def test_a_wide_frame_of_mixed_numbers_gives_what_its_doubles_do():
    random = np.random.default_rng(0)
    doubles = pd.DataFrame(random.integers(5, size=(60, 24)).astype(float)).add_prefix("x")
    doubles["x3"] = doubles["x3"] % 2
    doubles.loc[::7, ["x1", "x2"]] = np.nan
    doubles.insert(12, "shop", random.choice(["a", "b"], 60))
    mixed = doubles.astype({"x0": "int8", "x1": "Int64", "x2": "Float32", "x3": "bool", "x20": "uint64"})
    y = random.normal(size=60)
    expected = spinet.DeltaRegressor().fit(as_polars(doubles), y).predict(as_polars(doubles))
    types = {"x0": pl.Int8, "x1": pl.Int64, "x2": pl.Float32, "x3": pl.Boolean, "x20": pl.UInt64}
    for frame in (mixed, as_polars(doubles).cast(types)):
        assert np.array_equal(spinet.DeltaRegressor().fit(frame, y).predict(frame), expected)


def test_predicting_leaves_the_generator_alone():
    X, y = pd.DataFrame({"x": np.arange(20.0)}), np.arange(20) > 9
    generator = np.random.default_rng(0)
    model = spinet.Perceptron(random_state=generator).fit(X, y)
    before = generator.bit_generator.state
    model.predict(X)
    model.explain(X)
    assert generator.bit_generator.state == before


@pytest.mark.parametrize("whole", [pl.Int32, pl.UInt32, pl.Int64, pl.UInt64, pl.Int128])
def test_whole_numbers_keep_their_digits_beside_small_floats(whole):
    y = np.arange(20) > 9
    X = pl.DataFrame({f"x{i}": np.zeros(20, np.float32) for i in range(8)}).with_columns(
        n=pl.Series(2**30 + np.arange(20), dtype=whole)
    )
    assert spinet.NaiveBayes().fit(X, y).score(X, y) == 1
