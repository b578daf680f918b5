"""Naive Bayes and text columns through the command, beside scikit-learn."""

import csv
import io

import numpy as np
import pytest
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer

REVIEWS = """review,mood
"A great film, with great actors",good
What a lovely and great story,good
"Lovely music; I enjoyed it",good
An awful film with an awful plot,bad
"Boring, awful and far too long",bad
The story was boring,bad
"""


def rows_of(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def probabilities(spinet, data):
    rows = rows_of(spinet("predict", "m.spinet", data, "--proba"))
    return np.array([[float(cell) for name, cell in row.items() if name.startswith("p_")] for row in rows])


@pytest.mark.parametrize(
    ("distribution", "peer", "options"),
    [
        ("gaussian", naive_bayes.GaussianNB(var_smoothing=0), []),
        ("multinomial", naive_bayes.MultinomialNB(alpha=0.5), ["--smoothing", 0.5]),
        ("complement", naive_bayes.ComplementNB(), []),
        ("bernoulli", naive_bayes.BernoulliNB(binarize=1.5), ["--binarize", 1.5]),
        ("categorical", naive_bayes.CategoricalNB(class_prior=[0.2, 0.3, 0.5]), ["--priors", "0.2,0.3,0.5"]),
    ],
)
def test_agrees_with_scikit_learn(spinet, distribution, peer, options):
    random = np.random.default_rng(1)
    y = random.choice(3, 400, p=[0.5, 0.3, 0.2])
    x = random.poisson(random.uniform(0.5, 3, (3, 12))[y])
    weights = random.integers(1, 8, 400) / 4
    header = ",".join([*(f"x{i}" for i in range(12)), "w", "y"])
    np.savetxt(spinet.folder / "d.csv", np.c_[x, weights, y], "%g", ",", header=header, comments="")
    arguments = ["--target", "y", "--weight", "w", "--model", "bayes", "--distribution", distribution, *options]
    spinet("train", "d.csv", *arguments, "-o", "m.spinet")
    expected = peer.fit(x, y, sample_weight=weights).predict_proba(x)
    np.testing.assert_allclose(probabilities(spinet, "d.csv"), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("longest", [1, 2])
def test_counts_words_as_scikit_learn_does(spinet, longest):
    spinet.write("d.csv", REVIEWS)
    pairs = ["--word-pairs"] * (longest - 1)
    spinet("train", "d.csv", "--target", "mood", "--model", "bayes", *pairs, "-o", "m.spinet")
    texts, moods = zip(*list(csv.reader(io.StringIO(REVIEWS)))[1:], strict=True)
    counts = CountVectorizer(ngram_range=(1, longest)).fit_transform(texts)
    expected = naive_bayes.MultinomialNB().fit(counts, moods).predict_proba(counts)
    np.testing.assert_allclose(probabilities(spinet, "d.csv"), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("model", ["bayes", "perceptron", "delta"])
def test_explains_by_words(spinet, model):
    spinet.write("d.csv", REVIEWS)
    spinet.write("new.csv", "review\nsomething AWFUL happened\n")
    spinet("train", "d.csv", "--target", "mood", "--model", model, "-o", "m.spinet")
    [row] = rows_of(spinet("predict", "m.spinet", "new.csv", "--explain"))
    assert row["prediction"] == "bad"
    assert row["explanation"].startswith("awful (+")
    assert "awful" in [word["name"] for word in spinet.json("info", "m.spinet")["top_features"]["bad"]]
    weights = {row["feature"]: row for row in rows_of(spinet("info", "m.spinet", "--weights"))}
    assert float(weights["great"]["good"]) > float(weights["great"]["bad"])


def test_resume_adds_words_and_classes(spinet):
    spinet.write("d.csv", REVIEWS)
    spinet.write("more.csv", "review,mood\nPlain average fare,middling\n")
    spinet.write("all.csv", REVIEWS + "Plain average fare,middling\n")
    spinet("train", "all.csv", "--target", "mood", "--model", "bayes", "-o", "m.spinet")
    expected = probabilities(spinet, "all.csv")
    spinet("train", "d.csv", "--target", "mood", "--model", "bayes", "-o", "first.spinet")
    spinet("train", "more.csv", "--resume", "first.spinet", "-o", "m.spinet")
    np.testing.assert_allclose(probabilities(spinet, "all.csv"), expected, rtol=0, atol=1e-6)


def test_refuses_what_the_model_cannot_do(spinet):
    spinet.write("d.csv", REVIEWS)
    train = ["train", "d.csv", "--target", "mood", "-o", "m.spinet"]
    assert "does not use --hidden" in spinet.refusal(*train, "--model", "bayes", "--hidden", 4)
    spinet(*train, "--epochs", 1)
    assert "this one is mlp" in spinet.refusal("predict", "m.spinet", "d.csv", "--explain")


def test_sms_with_defaults(spinet, data):
    lines = (data / "text/SMSSpamCollection").read_bytes().splitlines()
    spinet.write("train", b"\n".join(line for i, line in enumerate(lines) if i % 5))
    spinet.write("test", b"\n".join(lines[::5]))
    result = spinet.json("train", "train", "--target", 1, "--model", "bayes", "--test", "test", "-o", "m.spinet")
    assert result["test"]["accuracy"] >= 0.984


def test_r8_with_defaults(spinet, data):
    train, test = (data / f"text/r8-{part}-all-terms.txt.gz" for part in ("train", "test"))
    result = spinet.json("train", train, "--target", "Class", "--model", "bayes", "--test", test, "-o", "m.spinet")
    assert result["test"]["accuracy"] >= 0.953


def test_long_lists_of_categories_and_words_survive_saving(spinet):
    def rows(numbers):
        return "".join(f"é{i},the wörd{i} and wort{i} stand here alone,{'ab'[i % 2]}\n" for i in numbers)

    spinet.write("t.csv", "shop,note,y\n" + rows(range(1200)) * 3)
    spinet.write("one.csv", "shop,note,y\n" + rows([777]))
    spinet("train", "t.csv", "--target", "y", "--model", "bayes", "-o", "m.spinet")
    assert b"input0.category_ends" in (spinet.folder / "m.spinet").read_bytes()
    explained = ["--proba", "--explain"]
    among_all = rows_of(spinet("predict", "m.spinet", "t.csv", *explained))[777]
    assert rows_of(spinet("predict", "m.spinet", "one.csv", *explained)) == [among_all]
    assert among_all["prediction"] == "b"
    assert {reason.split(" (")[0] for reason in among_all["explanation"].split("; ")} == {
        "shop=é777",
        "note:wörd777",
        "note:wort777",
    }
