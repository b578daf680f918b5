"""A 5 GB table under --memory 500M beside the same in memory, and two ranks beside one. Needs 15 GB of each."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness import SPINET, report, run_json

CLASSES = 5
PART_ROWS = 1_000_000
RANK_ROUNDS = 3  # by turns; the best of each side counts
TWO_RANKS: list[object] = ["mpirun", "--allow-run-as-root", "--mca", "pml", "ob1", "-n", 2]


def made_up(rows: int, seed: int) -> pl.DataFrame:
    """20 numbers and two categories. The classes are those of a small fixed net, with noise."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed)
    x = random.normal(size=(rows, 20))
    shop, colour = random.integers(500, size=rows), random.integers(4, size=rows)
    hidden = np.tanh(x @ fixed.normal(size=(20, 32)) / 3 + fixed.normal(size=(500, 32))[shop] / 2)
    scores = hidden @ fixed.normal(size=(32, CLASSES)) + fixed.normal(size=(4, CLASSES))[colour]
    label = (scores + random.gumbel(size=scores.shape) / 2).argmax(axis=1)
    words = [pl.format(f"{name}{{}}", pl.lit(codes)).alias(name) for name, codes in [("shop", shop), ("hue", colour)]]
    return pl.DataFrame(x).with_columns(*words, y=pl.lit(label))


def write_sorted(path: Path, parts: int) -> None:
    """Sorted by class, the hardest order for a stream."""
    pieces = [path.with_suffix(f".{label}") for label in range(CLASSES)]
    for part in range(parts):
        frame = made_up(PART_ROWS, 2 + part)
        for label, piece in enumerate(pieces):
            with piece.open("ab") as file:
                frame.filter(y=label).write_csv(file, include_header=part + label == 0, float_precision=12)
    with path.open("wb") as whole:
        for piece in pieces:
            with piece.open("rb") as file:
                shutil.copyfileobj(file, whole)
            piece.unlink()


def measured(*line: object) -> tuple[str, float, float]:
    """What the command prints, its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    command = ["/usr/bin/time", "-f", "%M", str(SPINET), *map(str, line), "--quiet"]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    return done.stdout, time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def compare_epochs(name: str, data: Path, options: str, memory: str, epochs: int) -> None:
    """A later epoch takes the difference between a run of one and a run of several."""
    seconds, details = [], []
    for budget in ("100G", memory):
        line = ["train", data, "--target", "y", *options.split(), "--memory", budget, "--json"]
        line += ["--test", data.with_name("test.csv"), "-o", data.with_name("model.spinet")]
        first = json.loads(measured(*line, "--epochs", 1)[0])
        output, whole, peak = measured(*line, "--epochs", epochs)
        result = json.loads(output)
        seconds.append((result["seconds"]["fit"] - first["seconds"]["fit"]) / (epochs - 1))
        where = "streamed" if result["streamed"] else "in memory"
        accuracy = result["test"]["accuracy"]
        details.append(f"{where} {seconds[-1]:.3f} s an epoch, {whole:.1f} s in all, {peak:.0f} MB, {accuracy:.4f}")
    report(name, seconds[0] / seconds[1], 0.7, "; ".join(details))


def compare_ranks(name: str, shards: list[Path], options: str) -> None:
    line = [SPINET, "train", *shards, "--target", "y", *options.split(), "--threads", 1, "--json"]
    line += ["--test", shards[0].with_name("test.csv"), "-o", shards[0].with_name("model.spinet")]
    runs: list[list[tuple[float, str, str]]] = [[], []]
    for _ in range(RANK_ROUNDS):
        for launcher, own in zip(([], TWO_RANKS), runs, strict=True):
            start = time.perf_counter()
            done = subprocess.run([*map(str, launcher + line)], check=True, capture_output=True, text=True)
            own.append((time.perf_counter() - start, done.stdout, done.stderr))
    seconds, outputs, notices = zip(*map(min, runs), strict=True)
    details = [
        f"{best:.2f} s (worst {max(own)[0]:.2f} s), accuracy {json.loads(output)['test']['accuracy']:.4f}"
        for best, output, own in zip(seconds, outputs, runs, strict=True)
    ]
    traffic = next(text for text in notices[1].splitlines() if "averaged" in text)
    report(name, seconds[0] / seconds[1], 1.7, f"whole command: one {details[0]}; two {details[1]}. {traffic}")


def compare_annealing(folder: Path) -> None:
    random = np.random.default_rng(0)
    graph = folder / "graph.txt"
    ends = random.integers(2000, size=(20_000, 2))
    np.savetxt(graph, np.insert(ends[ends[:, 0] != ends[:, 1]], 2, 1, axis=1), fmt="%d")
    line = [SPINET, "anneal", graph, "--reads", 256, "--sweeps", 60_000, "--threads", 1, "--json", "--quiet"]
    seconds, cuts = [], []
    for launcher in ([], TWO_RANKS):
        start = time.perf_counter()
        cuts.append(run_json(*launcher, *line)["cuts"])
        seconds.append(time.perf_counter() - start)
    detail = f"whole command: one {seconds[0]:.2f} s, two {seconds[1]:.2f} s; the same reads: {cuts[0] == cuts[1]}"
    report("Two ranks, annealing", seconds[0] / seconds[1], 1.7, detail)


def main() -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        made_up(100_000, 1).write_csv(folder / "test.csv")
        shards = [folder / f"shard-{i}.csv" for i in range(2)]
        frame = made_up(PART_ROWS, 2).sort("y")
        for shard, rows in zip(shards, [frame[:400_000], frame[400_000:]], strict=True):
            rows.write_csv(shard, float_precision=6)
        if shutil.which("mpirun"):
            compare_annealing(folder)
            compare_ranks("Two ranks, defaults", shards, "")
            compare_ranks(
                "Two ranks, 256-256, batch 256", shards, "--recipe plain --hidden 256,256 --batch-size 256 --epochs 5"
            )

        data = folder / "data.csv"
        write_sorted(data, 2)
        compare_epochs("Streamed, plain 64-64", data, "--recipe plain --hidden 64,64", "64M", 5)
        compare_epochs("Streamed, perceptron", data, "--model perceptron", "64M", 21)
        compare_epochs("Streamed, delta rule", data, "--model delta", "64M", 11)
        write_sorted(data, 16)
        compare_epochs(f"Streamed, defaults, {data.stat().st_size / 1e9:.1f} GB", data, "", "500M", 2)
        model = folder / "model.spinet"
        for line in (
            ["predict", model, data, "-o", folder / "answers.csv"],
            ["evaluate", model, data],
            ["train", data, "--target", "y", "--model", "bayes", "-o", folder / "bayes.spinet"],
        ):
            _, seconds, peak = measured(*line, "--memory", "500M")
            print(f"{line[0]} {'naive Bayes ' if line[0] == 'train' else ''}on it: {seconds:.1f} s, {peak:.0f} MB")
