import itertools
import unittest

import dimod
import dimod.testing
import numpy as np
import pytest
from scipy import sparse

import spinet
from spinet.dimod import SimulatedAnnealingSampler


@dimod.testing.load_sampler_bqm_tests(SimulatedAnnealingSampler)
class TestDimodSuite(unittest.TestCase):
    pass


@pytest.mark.parametrize(("kind", "values"), [("ising", (-1, 1)), ("qubo", (0, 1))])
def test_every_form_reaches_the_enumerated_optimum(kind, values, tmp_path):
    Q = np.random.default_rng(0).normal(size=(10, 10))
    states = np.array(list(itertools.product(values, repeat=10)))
    energies = np.einsum("ri,ij,rj->r", states, Q - np.diag(Q.diagonal()), states) + states @ Q.diagonal() + 3
    np.save(tmp_path / "q.npy", Q)
    for form in (Q, Q.tolist(), sparse.csr_array(Q), dict(reversed(list(np.ndenumerate(Q)))), tmp_path / "q.npy"):
        result = spinet.anneal(form, kind, offset=3, reads=8)
        assert result.energy == pytest.approx(energies.min(), 1e-6)
        assert result.state.tolist() == states[energies.argmin()].tolist()
        assert result.states.shape == (8, 10)
    clamped = spinet.anneal(Q, kind, offset=3, clamp={2: values[0]}, maximize=True)
    assert clamped.energy == pytest.approx(energies[states[:, 2] == values[0]].max())


def test_a_graph():
    assert spinet.anneal(np.ones((6, 6)), "maxcut").cut == 9
    result = spinet.anneal({("a", "b"): 1, ("b", "c"): 2.5}, "maxcut", clamp={"a": 1})
    assert (result.cut, dict(zip(result.variables, result.state, strict=True))) == (3.5, {"a": 1, "b": -1, "c": 1})


@pytest.mark.parametrize(
    ("problem", "given", "message"),
    [
        (np.eye(2), {"kind": None}, "kind is"),
        (np.ones((2, 3)), {}, "square"),
        (np.full((2, 2), np.nan), {}, "finite"),
        (np.eye(2), {"starts": [0, 257]}, "starting state"),
        (np.eye(2), {"clamp": {5: 1}}, "no such variable"),
    ],
)
def test_refusals(problem, given, message):
    with pytest.raises(ValueError, match=message):
        spinet.anneal(problem, **{"kind": "qubo", **given})


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("rule", ["Metropolis", "Gibbs"])
def test_the_sampler_draws_from_the_boltzmann_distribution(vartype, rule):
    bqm = dimod.generators.uniform(4, vartype, low=-1, high=1, seed=1)
    exact = dimod.ExactSolver().sample(bqm).record.energy
    expected = np.average(exact, weights=np.exp(-0.7 * exact))
    samples = SimulatedAnnealingSampler().sample(
        bqm, beta_range=[0.7, 0.7], num_reads=4000, num_sweeps=30, proposal_acceptance_criteria=rule, seed=1
    )
    dimod.testing.assert_sampleset_energies(samples, bqm)
    assert samples.record.energy.mean() == pytest.approx(expected, abs=4 * exact.std() / 4000**0.5)


def test_the_keywords_of_dwave_samplers():
    bqm, sample = dimod.generators.ran_r(1, 40, seed=0), SimulatedAnnealingSampler().sample
    dimod.testing.assert_sampler_api(SimulatedAnnealingSampler())
    assert len(sample(bqm)) == 1
    assert sample(bqm, num_reads=5, seed=3) == sample(bqm, num_reads=5, seed=3)
    assert sample(bqm, num_reads=5, num_sweeps=1) != sample(bqm, num_reads=5, num_sweeps=1)
    best = sample(bqm, num_reads=32, seed=0).first
    frozen = {"beta_schedule_type": "custom", "beta_schedule": [50, 60], "num_sweeps_per_beta": 2}
    kept = sample(bqm, num_reads=3, initial_states=best.sample, initial_states_generator="tile", **frozen)
    assert kept.record.energy.tolist() == [best.energy] * 3
    assert sample(bqm, initial_states=best.sample, num_sweeps=0).first.sample == best.sample
    warmed = sample(bqm, beta_range=[0, 5], beta_schedule_type="linear", num_reads=32, randomize_order=True, seed=0)
    dimod.testing.assert_sampleset_energies(warmed, bqm)
    assert warmed.first.energy == best.energy
    calls = itertools.count(1)
    assert len(sample(bqm, num_reads=100, interrupt_function=lambda: next(calls) == 40)) == 40
    for wrong in ({"num_reads": 0}, {"beta_range": [1]}, {"beta_schedule": [1]}, {"num_sweeps": -1}):
        with pytest.raises(ValueError, match=next(iter(wrong))[4:]):
            sample(bqm, **wrong)
