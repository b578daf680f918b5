"""The default training on Fashion-MNIST and MNIST, beside ten epochs of scikit-learn's 784-128-10."""

import json
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from harness import FASHION, SPINET, THREAD_COUNTS, data_file, report, run_json
from mlp_cases import read_images
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits


def files(folder: Path, part: str) -> list[str]:
    return [f"{folder}/{part}-images-idx3-ubyte.gz", "--labels", f"{folder}/{part}-labels-idx1-ubyte.gz"]


def time_sklearn(folder: Path, threads: int) -> tuple[float, float]:
    (x, y), (test_x, test_y) = read_images(folder, "train"), read_images(folder, "t10k")
    inputs = x.astype(np.float32) / 255
    net = MLPClassifier((128,), max_iter=10, random_state=0)
    with threadpool_limits(threads):
        start = time.perf_counter()
        net.fit(inputs, y)
        return time.perf_counter() - start, net.score(test_x / 255, test_y)


def compare(name: str, folder: Path, model: Path) -> None:
    """spinet's time is the whole command, with reading and unpacking; scikit-learn's is its fit alone."""
    measured = ["/usr/bin/time", "--format", "[%e, %M]", str(SPINET), "train", *files(folder, "train")]
    usage = subprocess.run([*measured, "--quiet", "-o", model], check=True, capture_output=True).stderr
    seconds, peak_kb = json.loads(usage)
    accuracy = run_json(SPINET, "evaluate", model, *files(folder, "t10k"), "--quiet", "--json")["accuracy"]
    peer_seconds, peer_accuracy = min(time_sklearn(folder, threads) for threads in THREAD_COUNTS)
    ours = f"{accuracy:.2%} in {seconds:.2f} s and {peak_kb / 1000:.0f} MB"
    report(name, peer_seconds / seconds, 2, f"{ours}; scikit-learn {peer_accuracy:.2%} in {peer_seconds:.2f} s")


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        compare("Fashion-MNIST", FASHION, Path(name) / "model")
        compare("MNIST", data_file("mnist"), Path(name) / "model")
