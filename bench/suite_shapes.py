"""Each supervised model with its defaults on odd shapes: the command, the package, and scikit-learn's like model.

A ratio compares `fit` from memory; scikit-learn's time includes encoding the same frame. "Command" is the whole
process, with reading and saving, and "one row" the whole process of `spinet predict`.
"""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from harness import BUILD, SPINET, best_seconds, report, run_json
from scipy import sparse
from shape_cases import SHAPES, write
from sklearn import linear_model, naive_bayes, neural_network
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import OneHotEncoder

sys.path.insert(0, str(BUILD / "python"))
import spinet

PEER_SECONDS = 5
PEER_FACTOR = 2  # it is stopped once it has taken both so many seconds and so many times as long as spinet
OURS = {
    "mlp": spinet.MLPClassifier,
    "bayes": spinet.NaiveBayes,
    "perceptron": spinet.Perceptron,
    "delta": spinet.DeltaClassifier,
}


def seconds_of(work: Callable[[], object]) -> float:
    """Short work is done again, warm."""
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    return seconds if seconds > 0.5 else best_seconds(work, repeats=1)


def encoded(x: Any) -> Any:
    if not isinstance(x, pl.DataFrame):
        return x if sparse.issparse(x) else x.astype(np.float32) / 255
    if "text" in x.columns:
        return CountVectorizer().fit_transform(x["text"])
    if "shop" in x.columns:  # moved above zero, for the multinomial
        return sparse.hstack([OneHotEncoder().fit_transform(x[["shop"]]), (x[["x"]].to_numpy() + 6) / 6], "csr")
    return x.to_numpy()


def peer_for(model: str, x: Any) -> Any:
    return {
        "mlp": neural_network.MLPClassifier(early_stopping=True, random_state=0),
        "bayes": naive_bayes.MultinomialNB() if sparse.issparse(x) else naive_bayes.GaussianNB(),
        "perceptron": linear_model.Perceptron(n_jobs=-1),
        "delta": linear_model.SGDClassifier("log_loss", n_jobs=-1, random_state=0),
    }[model]


def fit_peer(model: str, x: Any, y: Any, cut: int, limit: float) -> tuple[float, float] | None:
    """Its seconds and accuracy, unless it takes longer than `limit`."""
    peer, (answers, sender) = peer_for(model, x), multiprocessing.Pipe(duplex=False)
    rows = x[:cut]

    def work() -> None:
        sender.send(seconds_of(partial(peer.fit, rows, y[:cut])))
        sender.send(peer.score(x[cut:], y[cut:]))

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    sender.close()
    result = (answers.recv(), answers.recv()) if answers.poll(limit) else None
    child.kill()
    return result


def run_command(model: str, files: list[list[object]], path: Path) -> str:
    train, test, one_row = files
    target = ["--target", "y"] if str(train[0]).endswith(".csv") else []
    command = [SPINET, "train", *train, *target, "--task", "classification", "--model", model, "--quiet", "-o", path]
    measured = ["/usr/bin/time", "--format", "[%e, %M]", *map(str, command)]
    seconds, peak_kb = json.loads(subprocess.run(measured, check=True, capture_output=True).stderr)
    accuracy = run_json(SPINET, "evaluate", path, *test, "--quiet", "--json")["accuracy"]
    predict = [str(part) for part in (SPINET, "predict", path, one_row[0], "--quiet")]
    one = best_seconds(lambda: subprocess.run(predict, check=True, stdout=subprocess.DEVNULL), repeats=5)
    cost = f"command {seconds:.2f} s, {peak_kb / 1e3:.0f} MB; file {path.stat().st_size / 1e6:.2f} MB"
    return f"{cost}; one row {one * 1e3:.1f} ms; accuracy {accuracy:.3f}"


def compare(x: Any, y: Any, folder: Path) -> None:
    cut = len(y) - min(len(y) // 5, 20_000)
    parts = {"train": slice(cut), "test": slice(cut, None), "row": slice(cut, cut + 1)}
    files = [write(x[part], y[part], folder / name) for name, part in parts.items()]
    rows, peer_x = x[:cut], encoded(x)
    encoding = seconds_of(partial(encoded, rows))  # here, since polars hangs in a forked process
    for model, estimator in OURS.items():
        ours = seconds_of(partial(estimator().fit, rows, y[:cut]))
        limit = max(PEER_SECONDS, PEER_FACTOR * ours)
        peer = fit_peer(model, peer_x, y, cut, limit)
        seconds = encoding + (peer[0] if peer else limit)
        theirs = f"{seconds:.4f} s, accuracy {peer[1]:.3f}" if peer else f"stopped at {seconds:.0f} s"
        detail = f"Python {ours:.4f} s; {run_command(model, files, folder / 'model')}; scikit-learn {theirs}"
        report(f"  {model}{'' if peer else ', at least'}", seconds / ours, None, detail)


def main() -> None:
    warnings.simplefilter("ignore")
    for name, make in SHAPES.items():
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            compare(*make(), Path(folder))
