"""What `spinet anneal --time 10` reaches on public problems, and the memory that a million spins take."""

import csv
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import SPINET, data_file, run_json

SECONDS = 10
EXACT_GRAPHS = {"G1", "G6", "G11", "G43", "G48"}
SPINS = 1_000_000
COUPLINGS = 3_000_000


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def show_best_known() -> None:
    with data_file("ising/best-known.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            path, known = data_file("ising") / row["file"], float(row["value"])
            options = ["--time", SECONDS, "--json", "--quiet", *(["--maximize"] if row["sense"] == "max" else [])]
            result = run_json(SPINET, "anneal", path, *options)
            found = result["best"][result["objective"]]
            gap = (known - found if row["sense"] == "max" else found - known) / abs(known)
            allowed = 0.001 if result["objective"] == "cut" and path.stem not in EXACT_GRAPHS else 0
            print(
                f"{path.stem:14}{found:10g} of {known:<10g} gap {gap:.3%}, target {allowed:.1%}, "
                f"{verdict(gap <= allowed + 1e-12):8}{result['reads']} reads of up to {result['sweeps']} sweeps",
                flush=True,
            )


def show_memory(folder: Path) -> None:
    """A random graph with real weights: the widest lanes, no locality, and spins to eliminate."""
    random = np.random.default_rng(1)
    graph = folder / "million.txt"
    edges = np.column_stack([random.integers(1, SPINS + 1, (COUPLINGS, 2)), random.normal(size=COUPLINGS)])
    np.savetxt(graph, edges, fmt="%d %d %.6f", header=f"{SPINS} {COUPLINGS}", comments="")
    command = [str(SPINET), "anneal", str(graph), "--sweeps", "100", "--quiet", "-o", str(folder / "sides.csv")]
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    megabytes = usage.ru_maxrss * 1024 / 1e6
    print(f"peak memory {megabytes:.0f} MB, target 1000 MB, {verdict(status == 0 and megabytes < 1000)}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        show_memory(Path(folder))
    show_best_known()
