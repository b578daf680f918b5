"""Times spinet and a scikit-learn estimator on the same arrays, each at its best thread count."""

import gzip
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from harness import BUILD, FASHION, THREAD_COUNTS, best_seconds, run_json
from threadpoolctl import threadpool_limits


def fashion_mnist() -> tuple[Any, Any]:
    """The training images as bytes, a row each, and their labels."""
    images = gzip.decompress((FASHION / "train-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((FASHION / "train-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784), np.frombuffer(labels, np.uint8, offset=8)


def time_spinet(x: Any, y: Any, *options: object) -> dict[str, float]:
    """The seconds of "fit" and "predict" from memory, and the "accuracy" on the same rows."""
    with tempfile.TemporaryDirectory() as folder:
        data, labels = Path(folder, "x.npy"), Path(folder, "y.npy")
        np.save(data, x)
        np.save(labels, y)
        runs = [run_json(BUILD / "bench" / "time_model", data, labels, threads, *options) for threads in THREAD_COUNTS]
    return {name: min(run[name] for run in runs) for name in runs[0]}


def time_peer(work: Callable[[], object]) -> float:
    times = []
    for threads in THREAD_COUNTS:
        with threadpool_limits(threads):
            times.append(best_seconds(work, repeats=1))
    return min(times)
