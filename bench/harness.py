"""What the benchmark suites share: paths, timing, and the line that reports a ratio."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build" / "release"
SPINET = BUILD / "spinet"
FASHION = Path("/usr/share/datasets/fashion-mnist")
CORES = len(os.sched_getaffinity(0))
THREAD_COUNTS = sorted({1, CORES})


class MissingDataError(Exception):
    """The suite needs public data that is not at hand."""


def data_file(name: str) -> Path:
    if "SPINET_DATA" not in os.environ:
        raise MissingDataError("set SPINET_DATA to the folder of public data")
    return Path(os.environ["SPINET_DATA"]) / name


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several runs, after one to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_json(*command: object) -> Any:
    """Runs a program that prints JSON."""
    return json.loads(subprocess.run([str(part) for part in command], check=True, stdout=subprocess.PIPE).stdout)


def report(work: str, ratio: float, target: float | None, detail: str) -> None:
    verdict = "" if target is None else f"target {target:g}x, {'met' if ratio >= target else 'MISSED'}"
    print(f"{work:44}{ratio:7.2f}x  {verdict:22}{detail}", flush=True)
