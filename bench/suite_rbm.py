"""Training a restricted Boltzmann machine beside PyTorch and scikit-learn, and its likelihood on MNIST."""

import gzip
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import FASHION, SPINET, THREAD_COUNTS, best_seconds, data_file, report, run_json
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

ROWS, HIDDEN, BATCH, RATE = 20_000, 500, 100, 0.05
IMAGES = "train-images-idx3-ubyte.gz"


def binary_images(path: Path) -> np.ndarray:
    pixels = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16).reshape(-1, 784)
    return (pixels[:ROWS] > 127).astype(np.float32)


def first_bias(x: np.ndarray) -> np.ndarray:
    mean = (x.sum(0) + 0.5) / (len(x) + 1)
    return np.asarray(np.log(mean / (1 - mean)))


@torch.inference_mode()
def torch_epoch(x: torch.Tensor, visible_bias: torch.Tensor) -> tuple[np.ndarray, ...]:
    """PCD-1 with the fewest products that it needs, five a step, and updates in place."""
    torch.manual_seed(0)
    w, b, c = 0.01 * torch.randn(x.shape[1], HIDDEN), visible_bias.clone(), torch.zeros(HIDDEN)
    chains = torch.full((BATCH, HIDDEN), 0.5)
    for rows in torch.randperm(len(x)).split(BATCH):
        data = x[rows]
        hidden = torch.addmm(c, data, w).sigmoid_()
        visible = torch.addmm(b, torch.rand_like(chains).lt_(chains), w.T).sigmoid_()
        visible = torch.rand_like(visible).lt_(visible)
        chains = torch.addmm(c, visible, w).sigmoid_()
        w.addmm_(data.T, hidden, alpha=RATE / BATCH).addmm_(visible.T, chains, alpha=-RATE / BATCH)
        b.add_(data.sum(0) - visible.sum(0), alpha=RATE / BATCH)
        c.add_(hidden.sum(0) - chains.sum(0), alpha=RATE / BATCH)
    return w.numpy(), b.numpy(), c.numpy()


def reconstruction_error(x: np.ndarray, w: np.ndarray, b: np.ndarray, c: np.ndarray) -> float:
    """Nats a row, on the rows and by the formula of spinet's `loss`."""
    v = x[np.arange(64) * len(x) // 64].astype(float)
    inputs = b + (1 / (1 + np.exp(-(v @ w + c)))) @ w.T
    return float((np.logaddexp(0, inputs) - v * inputs).sum(1).mean())


def time_torch(x: np.ndarray) -> tuple[float, float]:
    tensors, times = (torch.from_numpy(x), torch.from_numpy(first_bias(x))), []
    for threads in THREAD_COUNTS:
        torch.set_num_threads(threads)
        times.append(best_seconds(lambda: torch_epoch(*tensors), 2))
    return min(times), reconstruction_error(x, *torch_epoch(*tensors))


def time_sklearn(x: np.ndarray) -> tuple[float, float]:
    peer, times = BernoulliRBM(HIDDEN, learning_rate=RATE, batch_size=BATCH, n_iter=1, random_state=0), []
    for threads in THREAD_COUNTS:
        with threadpool_limits(threads):
            times.append(best_seconds(lambda: peer.fit(x), 1))
    return min(times), reconstruction_error(x, peer.components_.T, peer.intercept_visible_, peer.intercept_hidden_)


def train(images: Path, model: Path, *options: object) -> Any:
    return run_json(SPINET, "train", images, "--model", "rbm", *options, "--quiet", "--json", "-o", model)


def compare_speed(name: str, images: Path, model: Path) -> None:
    options = ["--rows", ROWS, "--hidden", HIDDEN, "--batch-size", BATCH, "--learning-rate", RATE, "--epochs", 1]
    runs = [train(images, model, *options, "--schedule", "constant", "--threads", t) for t in THREAD_COUNTS * 3]
    ours, loss = min(run["seconds"]["fit"] for run in runs), runs[0]["history"][0]["loss"]
    x = binary_images(images)
    for peer, timer, target in (("PyTorch", time_torch, 2), ("scikit-learn", time_sklearn, None)):
        seconds, error = timer(x)
        detail = f"{ours:.3f} s against {seconds:.3f} s; reconstruction error {loss:.0f} against {error:.0f} nats"
        report(f"RBM 784x{HIDDEN}, {name}, {peer}", seconds / ours, target, detail)


def show_likelihood(model: Path, hidden: int, published: float) -> None:
    fit = train(data_file(f"mnist/{IMAGES}"), model, "--hidden", hidden)["seconds"]["fit"]
    test = run_json(SPINET, "evaluate", model, data_file("mnist/t10k-images-idx3-ubyte.gz"), "--quiet", "--json")
    error = f" +- {test['standard_error']:.2f}" if "standard_error" in test else ""
    print(
        f"MNIST, {hidden} hidden units, defaults, {fit:.1f} s: test log-likelihood {test['log_likelihood']:.2f}{error}"
        f" ({test['method']}); PyDeep publishes {published}",
        flush=True,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "rbm.spinet"
        compare_speed("Fashion-MNIST", FASHION / IMAGES, model)
        compare_speed("MNIST", data_file(f"mnist/{IMAGES}"), model)
        show_likelihood(model, 16, -142.56)
        show_likelihood(model, HIDDEN, -84.86)
