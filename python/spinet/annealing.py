"""Simulated annealing of Ising, QUBO and max-cut problems."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from . import _spinet
from ._running import Seed, running, spell
from ._tables import Array, Data, contiguous, factorize


@dataclass(frozen=True)
class AnnealResult:
    """The best state found, and that of every read."""

    variables: Sequence[Hashable]
    """The names of a state's entries, in order."""
    state: Array
    energy: float
    cut: float | None
    """For a graph."""
    states: Array
    energies: Array
    cuts: Array | None
    sweeps: int
    temperatures: tuple[float, float]
    """The first and the last."""
    optimal: bool
    """Whether exact elimination left nothing to search, which proves `state` the best."""
    reached_target: bool
    seconds: float


def anneal(
    problem: Data,
    kind: Literal["ising", "qubo", "maxcut"] | None = None,
    *,
    offset: float = 0,
    maximize: bool | None = None,
    reads: int | None = None,
    sweeps: int | None = None,
    time: float | None = None,
    target: float | None = None,
    rule: Literal["metropolis", "gibbs"] | None = None,
    schedule: Literal["auto", "geometric", "linear", "given"] | None = None,
    temperature: float | Sequence[float] | None = None,
    tempering: int | None = None,
    descent: bool | None = None,
    starts: ArrayLike | None = None,
    clamp: Mapping[Any, int] | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> AnnealResult:
    """Seeks the state of least energy, or a graph's largest cut.

    `problem` is a file that `spinet anneal` reads, a square matrix (dense or sparse), or a dict from pairs of
    variables to weights. The energy is `offset` plus the sum of `weight * x[i] * x[j]`, in which a diagonal entry, or
    a pair of one variable, is the linear term `weight * x[i]`. `kind` says what x is, and only a file may leave it
    open: -1 or 1 for 'ising', 0 or 1 for 'qubo', and a side for 'maxcut'.
    A graph's symmetric matrix counts each pair once.

    `starts` holds states to start from, and `clamp` the values of variables that stay fixed. The other options are
    those of `spinet anneal`.

    >>> anneal({("a", "a"): -1, ("b", "b"): -2, ("a", "b"): 4}, "qubo").state.tolist()
    [0, 1]
    """
    options: dict[str, Any] = {"maximize": maximize, "reads": reads, "sweeps": sweeps, "time": time, "target": target}
    options |= {
        "rule": rule,
        "schedule": schedule,
        "temperature": temperature,
        "tempering": tempering,
        "descent": descent,
    }
    with running(seed, n_jobs, warn=False) as job:
        variables: Sequence[Hashable]
        if isinstance(problem, str | os.PathLike):
            built = _spinet.Problem.read(problem, spell({"kind": kind, "offset": offset}), job)
            variables = built.names or range(built.first_number, built.first_number + built.variables)
        elif kind is None:
            raise _spinet.InputError("say what the weights mean: kind is 'ising', 'qubo' or 'maxcut'")
        else:
            variables, *terms = _dict_terms(problem) if isinstance(problem, Mapping) else _matrix_terms(problem, kind)
            built = build_problem(kind, len(variables), terms, offset)
        clamps = {_place_of(variable, variables): value for variable, value in (clamp or {}).items()}
        return AnnealResult(variables, **_spinet.anneal(built, spell(options), as_states(starts), clamps, job))


def build_problem(kind: str, variables: int, terms: Sequence[ArrayLike], offset: float) -> _spinet.Problem:
    """`terms` is the first variables, the second ones and the weights."""
    first, second = (contiguous(places, np.uint32) for places in terms[:2])
    return _spinet.Problem(kind, variables, first, second, contiguous(terms[2], np.float64), offset)


def as_states(states: ArrayLike | None) -> Array:
    given = np.empty((0, 0)) if states is None else np.atleast_2d(states)
    if given.ndim != 2 or not np.isin(given, (-1, 0, 1)).all():
        raise _spinet.InputError("a starting state is a row of -1 and 1, or of 0 and 1")
    return contiguous(given, np.int8)


def _place_of(variable: Hashable, variables: Sequence[Hashable]) -> int:
    if variable not in variables:
        raise _spinet.InputError(f"cannot clamp {variable!r}: the problem has no such variable")
    return variables.index(variable)


def _dict_terms(weights: Mapping[Any, float]) -> tuple[Sequence[Hashable], Array, Array, Array]:
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in weights):
        raise _spinet.InputError("each key must be a pair of variables; a linear term is (i, i)")
    places, variables = factorize(variable for pair in weights for variable in pair)
    if all(isinstance(variable, int | np.integer) for variable in variables):  # so that 0, 1, 2 ... keep their places
        variables, ranks = (part.tolist() for part in np.unique(variables, return_inverse=True))
        places = np.array(ranks, np.int32)[places]
    return variables, places[0::2], places[1::2], np.fromiter(weights.values(), np.float64)


def _matrix_terms(weights: Data, kind: str) -> tuple[Sequence[Hashable], Array, Array, Array]:
    given = weights if sparse.issparse(weights) else np.asarray(weights, np.float64)
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise _spinet.InputError(f"expected a square matrix, got the shape {given.shape}")
    matrix = sparse.coo_array(given)
    if kind == "maxcut" and (matrix != matrix.T).nnz == 0:
        matrix = sparse.triu(matrix)
    return range(given.shape[0]), matrix.row, matrix.col, matrix.data
