"""Annealing beside dwave-samplers and OpenJij: 64 reads a side, to the mean cut of 1,000 sweeps of the first."""

import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dimod
import numpy as np
import openjij
from dwave.samplers import SimulatedAnnealingSampler
from harness import SPINET, THREAD_COUNTS, data_file, report, run_json

READS = 64
PEER_SWEEPS = 1000
OPENJIJ_READS = 4  # its reads run one after another, so a few give the time of all
SWEEP_LADDER = [round(10 * 2 ** (step / 2)) for step in range(21)]
SEEDS = (1, 2, 3)


@dataclass
class Outcome:
    seconds: float
    mean_cut: float


def model_of(graph: Path) -> Any:
    """The Ising model whose energy is minus the cut."""
    edges = np.loadtxt(graph, skiprows=1)
    nodes = int(graph.read_text().split(maxsplit=1)[0])
    couplings = (edges[:, 0].astype(int) - 1, edges[:, 1].astype(int) - 1, edges[:, 2] / 2)
    return dimod.BinaryQuadraticModel.from_numpy_vectors(np.zeros(nodes), couplings, -edges[:, 2].sum() / 2, "SPIN")


def run_dwave(model: Any) -> Outcome:
    """Timed by its own clock, which leaves out converting the model and choosing the temperatures."""
    samples = SimulatedAnnealingSampler().sample(model, num_reads=READS, num_sweeps=PEER_SWEEPS, seed=1)
    return Outcome(samples.info["timing"]["sampling_ns"] / 1e9, -samples.record.energy.mean())


def run_openjij(model: Any) -> Outcome:
    """Without a seed, which would give every read the same stream."""
    samples = openjij.SASampler().sample(model, num_reads=OPENJIJ_READS, num_sweeps=PEER_SWEEPS)
    return Outcome(samples.info["execution_time"] / 1e6 * READS, -model.energies(samples).mean())


def run_spinet(graph: Path, sweeps: int, threads: int) -> Outcome:
    """The median time and the mean cut over several seeds, so that no lucky one decides."""
    options = ["--reads", READS, "--sweeps", sweeps, "--threads", threads, "--json", "--quiet"]
    runs = [run_json(SPINET, "anneal", graph, *options, "--seed", seed) for seed in SEEDS]
    seconds = statistics.median(run["seconds"]["solve"] for run in runs)
    return Outcome(seconds, statistics.fmean(cut for run in runs for cut in run["cuts"]))


def match(graph: Path, mean_cut: float) -> tuple[int, Outcome]:
    """The fewest sweeps on the ladder that reach the mean cut, at the best thread count."""
    for sweeps in SWEEP_LADDER:
        if run_spinet(graph, sweeps, THREAD_COUNTS[-1]).mean_cut >= mean_cut:
            return sweeps, min((run_spinet(graph, sweeps, t) for t in THREAD_COUNTS), key=lambda run: run.seconds)
    raise RuntimeError(f"{graph.name}: no number of sweeps reaches a mean cut of {mean_cut}")


def compare(graph: Path, target: float) -> float:
    model = model_of(graph)
    dwave, jij = run_dwave(model), run_openjij(model)
    sweeps, ours = match(graph, dwave.mean_cut)
    ratio = dwave.seconds / ours.seconds
    detail = (
        f"{ours.seconds * 1e3:.1f} ms, {sweeps} sweeps, mean cut {ours.mean_cut:.1f}; "
        f"dwave-samplers {dwave.seconds:.2f} s, {dwave.mean_cut:.1f}; "
        f"OpenJij {jij.seconds:.2f} s ({jij.seconds / ours.seconds:.0f}x), {jij.mean_cut:.1f}"
    )
    report(graph.stem, ratio, target, detail)
    return ratio


def real_weighted_graphs(folder: Path) -> Iterator[Path]:
    """Random graphs with weights from N(0, 1), from sparse to complete."""
    random = np.random.default_rng(1)
    for nodes, degree in ((2000, 6), (1000, 50), (400, 399)):
        pairs = np.column_stack(np.triu_indices(nodes, 1)) + 1
        pairs = pairs[random.random(len(pairs)) < degree / (nodes - 1)]
        path = folder / f"real weights, {nodes} nodes of degree {degree}.txt"
        rows = np.column_stack([pairs, random.normal(size=len(pairs))])
        np.savetxt(path, rows, fmt="%d %d %.17g", header=f"{nodes} {len(pairs)}", comments="")
        yield path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for graph in real_weighted_graphs(Path(folder)):
            compare(graph, 20)
    graphs = sorted(data_file("ising").glob("G*.txt"), key=lambda path: int(path.stem[1:]))
    report("G-set, geometric mean", statistics.geometric_mean([compare(graph, 40) for graph in graphs]), 100, "")
