"""Naive Bayes beside scikit-learn: Gaussian, multinomial, and from a text file."""

import gzip
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from harness import SPINET, THREAD_COUNTS, best_seconds, data_file, report, run_json
from model_timing import fashion_mnist, time_peer, time_spinet
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline


def compare_arrays(work: str, peer: Any, x: Any, y: Any, distribution: str, targets: tuple[int, int]) -> None:
    # With three axes the file stays one float32 block, as scikit-learn has it. A narrow matrix is read as a table.
    ours = time_spinet(x[:, None], y, "model", "bayes", "distribution", distribution)
    theirs = {"fit": time_peer(lambda: peer.fit(x, y)), "predict": time_peer(lambda: peer.predict_proba(x))}
    accuracy = f"accuracy {ours['accuracy']:.4f} against {peer.score(x, y):.4f}"
    for (step, seconds), target in zip(theirs.items(), targets, strict=True):
        detail = f"{ours[step]:.4f} s against scikit-learn {seconds:.3f} s; {accuracy}"
        report(f"{work}, {step}", seconds / ours[step], target, detail)
    if distribution == "gaussian":
        table = time_spinet(x, y, "model", "bayes")
        for step, seconds in theirs.items():
            report(f"as a table of doubles, defaults, {step}", seconds / table[step], None, f"{table[step]:.4f} s")


def gaussian() -> None:
    random = np.random.default_rng(0)
    y = random.integers(10, size=1_000_000).astype(np.uint8)
    x = random.standard_normal((len(y), 50), np.float32) + random.normal(0, 0.3, (10, 50)).astype(np.float32)[y]
    compare_arrays("Gaussian, 1M x 50", GaussianNB(), x, y, "gaussian", (10, 20))


def multinomial() -> None:
    x, y = fashion_mnist()
    compare_arrays("multinomial, 60,000 x 784", MultinomialNB(), x.astype(np.float32), y, "multinomial", (5, 5))


def text() -> None:
    """scikit-learn starts from strings in memory; spinet reads and parses the file too."""
    train, test = (data_file(f"text/r8-{part}-all-terms.txt.gz") for part in ("train", "test"))
    (labels, texts), (test_labels, test_texts) = (
        zip(*(line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()[1:]), strict=True)
        for path in (train, test)
    )
    peer = make_pipeline(CountVectorizer(), MultinomialNB())
    theirs = time_peer(lambda: peer.fit(texts, labels))
    with tempfile.TemporaryDirectory() as folder:
        plain, model = Path(folder, "r8.tsv"), Path(folder, "r8.spinet")
        plain.write_bytes(gzip.decompress(train.read_bytes()))
        command = [SPINET, "train", plain, "--target", "Class", "--model", "bayes", "-o", model, "--json", "--quiet"]
        runs = [run_json(*command, "--threads", threads) for threads in THREAD_COUNTS for _ in range(5)]
        whole = best_seconds(lambda: run_json(*command))
        accuracy = run_json(SPINET, "evaluate", model, test, "--json", "--quiet")["accuracy"]
    ours = min(run["seconds"]["read"] + run["seconds"]["fit"] for run in runs)
    quality = f"test accuracy {accuracy:.4f} against {peer.score(test_texts, test_labels):.4f}"
    report("text file to model, R8", theirs / ours, 10, f"{ours:.4f} s against scikit-learn {theirs:.3f} s; {quality}")
    report("the same as a process, with saving", theirs / whole, None, f"{whole:.4f} s")


def main() -> None:
    gaussian()
    multinomial()
    text()
