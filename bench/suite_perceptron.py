"""The perceptron beside scikit-learn's: five epochs of Fashion-MNIST."""

from functools import partial

import numpy as np
from harness import THREAD_COUNTS, best_seconds, report
from model_timing import fashion_mnist, time_spinet
from sklearn.linear_model import Perceptron


def main() -> None:
    pixels, y = fashion_mnist()
    x = pixels.astype(np.float32) / 255
    peers = [Perceptron(max_iter=5, tol=None, n_jobs=threads) for threads in THREAD_COUNTS]
    theirs = min(best_seconds(partial(peer.fit, x, y), repeats=1) for peer in peers)
    for kind, rows in {"floats": x, "bytes": pixels}.items():
        ours = time_spinet(rows.reshape(-1, 28, 28), y, "model", "perceptron", "epochs", 5)
        quality = f"training accuracy {ours['accuracy']:.4f} against {peers[0].score(x, y):.4f}"
        detail = f"{ours['fit']:.4f} s against scikit-learn {theirs:.3f} s; {quality}"
        report(f"60,000 x 784 {kind}, 5 epochs", theirs / ours["fit"], 10, detail)
