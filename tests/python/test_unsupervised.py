import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from support import command

import spinet


def noisy_copies(rows=400, width=8, kinds=2, noise=0.05):
    random = np.random.default_rng(0)
    patterns = (random.random((kinds, width)) < 0.5).astype(float)
    which = np.arange(rows) % kinds
    return patterns, np.abs(patterns[which] - (random.random((rows, width)) < noise)), which


def test_the_attributes_of_an_rbm_give_its_features_and_likelihoods():
    _, X, which = noisy_copies()
    rbm = spinet.BernoulliRBM(3).fit(X)
    np.testing.assert_allclose(rbm.transform(X), expit(X @ rbm.components_.T + rbm.intercept_hidden_), atol=1e-5)
    states = np.array(list(itertools.product((0, 1), repeat=8)))
    sums = states @ rbm.components_.T + rbm.intercept_hidden_
    unscaled = states @ rbm.intercept_visible_ + np.logaddexp(0, sums).sum(1)
    np.testing.assert_allclose(rbm.score_samples(states), unscaled - np.logaddexp.reduce(unscaled), atol=1e-3)
    assert rbm.score(X) > -3  # the truth has -2.3, and independent bits less than -3.5
    assert make_pipeline(spinet.BernoulliRBM(3), LogisticRegression()).fit(X, which).score(X, which) > 0.95


def test_an_rbm_learns_in_batches_and_fills_gaps():
    patterns, X, _ = noisy_copies(width=12)
    rbm = spinet.BernoulliRBM(4)
    for batch in np.split(X, 4) * 15:
        rbm.partial_fit(batch)
    assert np.array_equal(rbm.fill(np.where(np.arange(12) < 2, np.nan, patterns)), patterns)
    drawn = rbm.sample(50, clamp={0: 1})
    assert drawn.shape == (50, 12)
    assert drawn[:, 0].all()


def test_a_machine_recovers_couplings():
    truth = np.array([[0, 0.8, 0], [0.8, 0, -0.5], [0, -0.5, 0]])
    states = np.array(list(itertools.product((-1, 1), repeat=3)))
    counts = np.round(300 * np.exp(np.einsum("ri,ij,rj->r", states, truth, states) / 2)).astype(int)
    machine = spinet.BoltzmannMachine(links=[(0, 1), (1, 2)]).fit(states.repeat(counts, 0))
    np.testing.assert_allclose(machine.couplings_, truth, atol=0.02)


def test_categories_come_back_as_categories(tmp_path):
    frame = pd.DataFrame({"pet": ["cat", "dog", "eel"] * 50, "sound": ["purr", "bark", "hush"] * 50})
    spinet.BoltzmannMachine().fit(frame).save(tmp_path / "m.spinet")
    machine = spinet.load(tmp_path / "m.spinet")
    filled = machine.fill(pd.DataFrame({"pet": ["dog", None], "sound": [None, "purr"]}))
    assert pd.DataFrame(filled).to_numpy().tolist() == [["dog", "bark"], ["cat", "purr"]]
    assert np.mean(machine.sample(100, clamp={"pet": "eel"})["sound"] == "hush") > 0.9


@pytest.mark.parametrize("rule", ["dense", "hebb", "projection"])
@pytest.mark.parametrize("off", [0, -1])
def test_a_memory_repairs_probes(rule, off):
    patterns, probes, which = noisy_copies(20, 100, 4)
    patterns, probes = np.where(patterns, 1, off), np.where(probes, 1.0, off)
    probes[:, :10] = np.nan
    memory = spinet.HopfieldNetwork(rule).fit(patterns[:3], [10, 20, 30]).partial_fit(patterns[3:], [40])
    found = pickle.loads(pickle.dumps(memory)).recall(probes)
    assert np.array_equal(memory.patterns_, patterns)
    assert np.array_equal(found.states, patterns[which])
    assert np.array_equal(memory.transform(probes), found.states)
    assert found.labels.tolist() == memory.predict(probes).tolist() == (10 + 10 * which).tolist()
    assert found.candidates[:, 0].tolist() == which.tolist()
    assert set(found.outcomes) == {"stored"}


def test_a_memory_passes_to_and_from_the_command(tmp_path):
    patterns, probes, which = noisy_copies(6, 40, 3)
    stored, probes = (pd.DataFrame(rows.astype(int)).add_prefix("p") for rows in (patterns, probes))
    stored.assign(name=list("abc")).to_csv(tmp_path / "stored.csv", index=False)
    probes.to_csv(tmp_path / "probes.csv", index=False)
    expected = ["abc"[i] for i in which]
    command("train", tmp_path / "stored.csv", "--model", "hopfield", "--target", "name", "-o", tmp_path / "a.spinet")
    assert spinet.load(tmp_path / "a.spinet").predict(probes).tolist() == expected
    spinet.HopfieldNetwork().fit(stored, list("abc")).save(tmp_path / "b.spinet")
    results = json.loads(command("recall", tmp_path / "b.spinet", tmp_path / "probes.csv", "--json"))["results"]
    assert [result["label"] for result in results] == expected
