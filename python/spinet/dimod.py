"""A dimod sampler that takes the keywords of dwave-samplers' simulated annealing. Needs `spinet[dimod]`."""

import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

import dimod
import numpy as np

from . import _spinet
from ._running import running, spell
from ._tables import Array
from .annealing import as_states, build_problem

_BLOCK = 32  # reads that run side by side, in the lanes of a vector
_LEAST_BETA = 1e-30  # stands for 0: the engine's temperatures are finite


class SimulatedAnnealingSampler(dimod.Sampler, dimod.Initialized):
    """Simulated annealing, in the place of `dwave.samplers.SimulatedAnnealingSampler`."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        names = list(inspect.signature(self.sample).parameters)[1:-1]
        return {name: ["beta_schedule_options"] if name == "beta_schedule_type" else [] for name in names}

    @property
    def properties(self) -> dict[str, Any]:
        return {"beta_schedule_options": ("linear", "geometric", "custom")}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        beta_range: Sequence[float] | None = None,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        num_sweeps_per_beta: int = 1,
        beta_schedule_type: str | None = None,
        seed: int | None = None,
        interrupt_function: Callable[[], bool] | None = None,
        beta_schedule: Sequence[float] | None = None,
        initial_states: Any = None,
        initial_states_generator: str = "random",
        randomize_order: bool = False,
        proposal_acceptance_criteria: str | None = None,
        n_jobs: int | None = None,
        **unknown: Any,
    ) -> dimod.SampleSet:
        """One sample for each read. Without a seed, each call gives new ones.

        With no `beta_range` or `beta_schedule`, the temperatures are chosen from the problem, and each read ends in a
        local minimum. `randomize_order` shuffles the variables once for the call, not for each step.
        """
        self.remove_unknown_kwargs(**unknown)  # dimod's convention, which composites rely on: it warns
        random = np.random.default_rng(seed)
        variables, starts = list(bqm.variables), None
        if initial_states is not None or initial_states_generator != "random" or num_sweeps == 0:
            parsed = self.parse_initial_states(
                bqm, initial_states, initial_states_generator, num_reads, int(random.integers(2**31))
            )
            variables, starts = list(parsed.initial_states.variables), parsed.initial_states.record.sample
            num_reads = parsed.num_reads
        if num_sweeps == 0:
            return dimod.SampleSet.from_samples_bqm((starts, variables), bqm)
        if randomize_order:
            order = random.permutation(len(variables))
            variables, starts = [variables[i] for i in order], None if starts is None else starts[:, order]

        linear, (first, second, quadratic), offset = bqm.to_numpy_vectors(variable_order=variables)
        own = np.arange(len(variables))
        terms = [np.concatenate(parts) for parts in ((own, first), (own, second), (linear, quadratic))]
        problem = build_problem("ising" if bqm.vartype is dimod.SPIN else "qubo", len(variables), terms, float(offset))
        options = _schedule(beta_range, num_sweeps, num_sweeps_per_beta, beta_schedule_type, beta_schedule)
        options["rule"] = proposal_acceptance_criteria

        reads = 1 if num_reads is None else operator.index(num_reads)
        states: list[Array] = []
        energies: list[Array] = []
        step = max(reads, 1) if interrupt_function is None else _BLOCK
        for done in range(0, max(reads, 1), step):
            count, some = min(step, reads - done), None if starts is None else starts[done : done + step]
            with running(random, n_jobs, names={"num_reads": "reads", "num_sweeps": "sweeps"}, warn=False) as job:
                found = _spinet.anneal(problem, spell(options | {"reads": count}), as_states(some), {}, job)
            last = (
                next((read + 1 for read in range(count) if interrupt_function()), None) if interrupt_function else None
            )
            states.append(found["states"][:last])
            energies.append(found["energies"][:last])
            if last is not None:
                break
        betas = [1 / temperature if temperature else np.inf for temperature in found["temperatures"]]
        info = {"beta_range": betas if beta_range is None else beta_range, "beta_schedule_type": beta_schedule_type}
        samples = (np.concatenate(states), variables)
        return dimod.SampleSet.from_samples(samples, bqm.vartype, np.concatenate(energies), info=info)


def _schedule(
    beta_range: Sequence[float] | None,
    sweeps: int | None,
    repeats: int,
    kind: str | None,
    given: Sequence[float] | None,
) -> dict[str, Any]:
    """The engine's options for a schedule of inverse temperatures."""
    if kind not in (None, "linear", "geometric", "custom"):
        raise ValueError(f"beta_schedule_type must be 'linear', 'geometric' or 'custom', not {kind!r}")
    if (kind == "custom") != (given is not None):
        raise ValueError("beta_schedule goes with beta_schedule_type='custom', and only with it")
    if repeats < 1 or (sweeps or repeats) % repeats:
        raise ValueError("num_sweeps_per_beta must be 1 or more, and divide num_sweeps")
    betas: Array
    if given is not None:
        betas = np.array(given, np.float64)
        if sweeps not in (None, len(betas) * repeats):
            raise ValueError("num_sweeps must be the length of beta_schedule times num_sweeps_per_beta")
    elif beta_range is not None:
        if len(beta_range) != 2 or (kind != "linear" and min(beta_range) <= 0):
            raise ValueError("beta_range must be two numbers, both above 0 for a geometric schedule")
        count = max(1, (sweeps or 1000) // repeats)
        spaced = np.linspace if kind == "linear" else np.geomspace
        betas = spaced(beta_range[1], beta_range[0], count)[::-1]
    else:
        return {"sweeps": sweeps, "schedule": kind}
    if len(betas) == 0 or not betas.min() >= 0:
        raise ValueError("a schedule needs values of beta, and none below 0")
    temperatures = (1 / np.maximum(betas, _LEAST_BETA)).tolist()
    return {"sweeps": len(betas) * repeats, "schedule": "given", "temperature": temperatures, "descent": False}
