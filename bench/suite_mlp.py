"""Training and prediction by the multilayer perceptron, beside JAX, PyTorch, scikit-learn, FANN and OpenBLAS."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from harness import BUILD, SPINET, THREAD_COUNTS, report, run_json
from mlp_cases import CASES, Case, rows_of
from mlp_peers import PEERS


def write_rows(case: Case, folder: Path) -> list[object]:
    """Writes the case's rows, and returns the arguments that name them."""
    x, y = rows_of(case)
    if x.dtype == np.uint8:
        for name, array in (("images", x.reshape(-1, 28, 28)), ("labels", y.astype(np.uint8))):
            header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            (folder / name).write_bytes(header + array.tobytes())
        return [folder / "images", "--labels", folder / "labels"]
    header_line = ",".join([f"x{i}" for i in range(x.shape[1])] + ["y"])
    np.savetxt(folder / "rows.csv", np.column_stack([x, y]), "%.7g", ",", header=header_line, comments="")
    return [folder / "rows.csv", "--target", "y", "--task", "classification"]


def train(case: Case, rows: list[object], model: Path, threads: int, epochs: int) -> Any:
    hidden = ",".join(map(str, case.layers[1:-1]))
    net = ["--recipe", "plain", "--hidden", hidden, "--activation", case.activation]
    descent = ["--optimizer", case.optimizer, "--batch-size", case.batch, "--learning-rate", case.rate]
    common = ["--epochs", epochs, "--threads", threads, "--quiet", "--json", "-o", model]
    return run_json(SPINET, "train", *rows, *net, *descent, *common)


def time_spinet(case: Case, folder: Path) -> tuple[float, int, float]:
    """Rows a second over the command's whole fit, at the best thread count; that count; accuracy after 3 epochs."""
    rows, model = write_rows(case, folder), folder / "model.spinet"
    times = {
        threads: min(train(case, rows, model, threads, case.epochs)["seconds"]["fit"] for _ in range(2))
        for threads in THREAD_COUNTS
    }
    threads = min(times, key=lambda count: times[count] * (1.1 if count > 1 else 1))  # a small step uses one anyway
    seconds = times[threads]
    train(case, rows, model, threads, 3)
    labels = rows[:3] if "--labels" in rows else rows[:1]
    accuracy = run_json(SPINET, "evaluate", model, *labels, "--quiet", "--json")["accuracy"]
    return case.rows * case.epochs / seconds, threads, accuracy


def time_peer(peer: str, case: Case) -> Any:
    def run(threads: int) -> Any:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))
        script = Path(__file__).with_name("mlp_peers.py")
        return run_json("taskset", "-c", cores, sys.executable, script, peer, CASES.index(case), threads)

    return max(map(run, THREAD_COUNTS), key=lambda result: result["rows_per_second"])


def compare_training(case: Case, folder: Path, peak: float) -> None:
    peers = {peer: time_peer(peer, case) for peer in PEERS}
    speed, threads, accuracy = time_spinet(case, folder)
    gflops = speed * case.flops_per_row / 1e9
    share = f"{gflops:.0f} GFLOP/s, {gflops / peak / threads:.0%} of {threads} core(s)"
    ratio = speed / max(result["rows_per_second"] for result in peers.values())
    report(case.name, ratio, case.target, f"{speed / 1e3:.1f}k rows/s, {share}, accuracy {accuracy:.3f}")
    print(*(f"    {p} {r['rows_per_second'] / 1e3:.1f}k ({r['accuracy']:.3f})" for p, r in peers.items()), flush=True)


def compare_prediction(case: Case, folder: Path) -> None:
    model = folder / "model.spinet"
    train(case, write_rows(case, folder), model, 1, 3)
    times = run_json(BUILD / "bench" / "time_predict", model)
    detail = f"{times['row'] * 1e9:.0f} ns, FANN {times['fann_row'] * 1e9:.0f} ns"
    report(f"predict one row, {case.name.split(',')[0]}", times["fann_row"] / times["row"], 5, detail)


def main() -> None:
    products = run_json(BUILD / "bench" / "time_product")
    print(f"peak: {products['peak']:.0f} GFLOP/s a core; OpenBLAS kernel: {products['openblas_core']}")
    for product in products["products"]:
        detail = f"{product['spinet']:.0f} GFLOP/s, OpenBLAS {product['openblas']:.0f}"
        report(f"product {product['shape']}", product["spinet"] / product["openblas"], None, detail)
    with tempfile.TemporaryDirectory() as name:
        compare_prediction(CASES[0], Path(name))
        for case in CASES:
            compare_training(case, Path(name), products["peak"])
