"""The Hopfield memory: recall beside NumPy, peak memory, and the table of the rules in docs/hopfield.md."""

import os
import struct
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from harness import BUILD, SPINET, THREAD_COUNTS, best_seconds, data_file, report, run_json
from threadpoolctl import threadpool_limits

RULES = ["hebb", "unlearning", "storkey", "projection", "margin", "dense"]


def idx_header(*shape: int) -> bytes:
    return struct.pack(f">{len(shape) + 1}I", 0x800 + len(shape), *shape)


def write_idx(path: Path, bits: np.ndarray) -> Path:
    path.write_bytes(idx_header(len(bits), 1, bits.shape[1]) + bits.astype(np.uint8).tobytes())
    return path


def store(patterns: Path, rule: str, model: Path) -> Any:
    return run_json(SPINET, "train", patterns, "--model", "hopfield", "--rule", rule, "-o", model, "--json", "--quiet")


def numpy_recall(weights: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Ten synchronous steps, in place."""
    states, fields = probes.copy(), np.empty_like(probes)
    for _ in range(10):
        np.copysign(np.float32(1), np.matmul(states, weights, out=fields), out=states)
    return states


def speed(folder: Path, pixels: int, count: int, noise: float, target: float | None) -> None:
    rng = np.random.default_rng(0)
    patterns = rng.random((count, pixels)) < 0.5
    clean = patterns[np.arange(1000) % count]
    probes = clean ^ (rng.random(clean.shape) < noise)
    signs, starts = (2 * bits.astype(np.float32) - 1 for bits in (patterns, probes))
    weights = signs.T @ signs
    np.fill_diagonal(weights, 0)
    times = []
    for threads in THREAD_COUNTS:
        with threadpool_limits(threads):
            times.append(best_seconds(lambda: numpy_recall(weights, starts), repeats=2))
    their_right = np.mean((numpy_recall(weights, starts) > 0) == clean)

    model, probe_file = folder / "speed.spinet", write_idx(folder / "probes.idx", probes)
    for rule, dynamics in [("hebb", "async"), ("hebb", "sync"), ("dense", "async")]:
        store(write_idx(folder / "patterns.idx", patterns), rule, model)
        runs = [run_json(BUILD / "bench/time_recall", model, probe_file, t, dynamics) for t in THREAD_COUNTS]
        ours = min(run["seconds"] for run in runs)
        results = run_json(SPINET, "recall", model, probe_file, "--dynamics", dynamics, "--json", "--quiet")["results"]
        right = np.mean(np.array([result["state"] for result in results]) == clean)
        detail = f"{ours * 1e3:.1f} ms, {right:.2%} of pixels right; NumPy {min(times) * 1e3:.0f} ms, {their_right:.2%}"
        work = f"{rule} {dynamics}, {count} x {pixels}, {noise:.0%} noise"
        report(work, min(times) / ours, target if rule == "hebb" else None, detail)


def peak(*arguments: object) -> str:
    """Time and peak memory of the command, which GNU time starts so that this process's own memory is not counted."""
    start = time.perf_counter()
    command = ["time", "-f", "%M", str(SPINET), *map(str, arguments), "--quiet"]
    done = subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    megabytes = int(done.stderr.split()[-1]) * 1024 / 1e6
    return (
        f"{time.perf_counter() - start:.1f} s, {megabytes:.0f} MB (limit 300, {'met' if megabytes < 300 else 'MISSED'})"
    )


def memory(folder: Path) -> None:
    rng = np.random.default_rng(0)
    patterns, model = folder / "large.idx", folder / "large.spinet"
    with patterns.open("wb") as file:
        file.write(idx_header(10_000, 256, 256))
        for _ in range(100):
            file.write(np.unpackbits(np.frombuffer(rng.bytes(100 * 8192), np.uint8)).tobytes())
    print("store 10,000 x 65,536:   ", peak("train", patterns, "--model", "hopfield", "-o", model))
    print("recall all, at 20% noise:", peak("recall", model, patterns, "--noise", 0.2, "-o", os.devnull), flush=True)


def rules(folder: Path) -> None:
    rng = np.random.default_rng(0)
    letters, characters = (data_file(f"glyphs/{name}-8x16.csv") for name in ("letters", "ascii"))
    few, many = (write_idx(folder / f"{count}.idx", rng.random((count, 400)) < 0.5) for count in (20, 100))
    starts = write_idx(folder / "starts.idx", rng.random((2000, 400)) < 0.5)
    model = folder / "rule.spinet"
    heads = " | ".join(f"{name}: stable | 10% | 20%" for name in ("Letters", "Characters", "Random"))
    print(f"\n| Rule | {heads} | Spurious |")
    print("|---" * 11 + "|")
    for rule in RULES:
        cells = []
        for patterns in (letters, characters, many):
            held = store(patterns, rule, model)["memory"]
            trials = run_json(SPINET, "evaluate", model, patterns, "--json", "--quiet")["recall_against_noise"]
            cells.append(str(held["patterns"] - len(held["unstable"])))
            cells += [f"{trial['recall']:.1%}" for trial in trials if trial["noise"] in (0.1, 0.2)]
        store(few, rule, model)
        ends = [
            result["outcome"] for result in run_json(SPINET, "recall", model, starts, "--json", "--quiet")["results"]
        ]
        print(f"| `{rule}` | {' | '.join(cells)} | {ends.count('spurious') / len(ends):.1%} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        speed(folder, 1024, 100, 0.1, 5)
        speed(folder, 1024, 100, 0.2, 5)
        speed(folder, 200, 15, 0.1, None)
        memory(folder)
        rules(folder)
