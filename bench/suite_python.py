"""The Python package beside the peers: whole calls of `fit` and `predict`, with every conversion and check."""

import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import suite_anneal
import suite_hopfield
import suite_mlp
import suite_rbm
from harness import BUILD, FASHION, THREAD_COUNTS, best_seconds, data_file, report
from mlp_cases import CASES, Case, rows_of
from model_timing import fashion_mnist, time_peer
from sklearn import linear_model, naive_bayes

sys.path.insert(0, str(BUILD / "python"))
import spinet
from spinet.dimod import SimulatedAnnealingSampler

ALLOWANCE = 0.9  # of the engine's own targets


def time_ours(estimator: Any, work: Callable[[], object], repeats: int = 3) -> float:
    time.sleep(0.5)  # a peer's BLAS threads spin for a while after its last product
    times = []
    for threads in THREAD_COUNTS:
        estimator.set_params(n_jobs=threads)
        times.append(best_seconds(work, repeats))
    return min(times)


def compare(work: str, ours: float, peer: str, theirs: float, target: float | None, quality: str = "") -> None:
    report(work, theirs / ours, target, f"{ours * 1e3:.4g} ms, {peer} {theirs * 1e3:.4g} ms; {quality}".rstrip("; "))


def net_for(case: Case, epochs: int) -> Any:
    descent: dict[str, Any] = {"solver": case.optimizer, "momentum": 0 if case.optimizer == "sgd" else None}
    descent |= {"batch_size": case.batch, "learning_rate_init": case.rate, "max_iter": epochs}
    return spinet.MLPClassifier(case.layers[1:-1], case.activation, recipe="plain", **descent)


def training(case: Case) -> None:
    """Beside JAX, the fastest peer in the MLP's own suite."""
    x, y = rows_of(case)
    net, peer = net_for(case, case.epochs), suite_mlp.time_peer("JAX", case)
    ours = time_ours(net, partial(net.fit, x, y), repeats=1) / case.epochs
    quality = f"accuracy {net_for(case, 3).fit(x, y).score(x, y):.3f} against {peer['accuracy']:.3f}"
    target = case.target and case.target * ALLOWANCE
    compare(f"epoch, {case.name}", ours, "JAX", case.rows / peer["rows_per_second"], target, quality)


def onnx_sessions(net: Any, folder: Path) -> list[Any]:
    net.export(folder / "net.onnx")
    options = [onnxruntime.SessionOptions() for _ in THREAD_COUNTS]
    for option, threads in zip(options, THREAD_COUNTS, strict=True):
        option.intra_op_num_threads = threads
    return [onnxruntime.InferenceSession(folder / "net.onnx", option) for option in options]


def prediction() -> None:
    x, y = rows_of(CASES[0])
    net = net_for(CASES[0], 3).fit(x, y)
    with tempfile.TemporaryDirectory() as folder:
        sessions = onnx_sessions(net, Path(folder))
    name = sessions[0].get_inputs()[0].name
    row, batch = x[:1], np.tile(x, (16, 1))
    gap = np.abs(sessions[0].run(["probabilities"], {name: x})[0] - net.predict_proba(x)).max()

    def per_call(work: Callable[[], object]) -> float:
        return min(timeit.repeat(work, number=2000, repeat=15)) / 2000

    theirs = min(per_call(partial(session.run, ["probabilities"], {name: row})) for session in sessions)
    compare("predict one row, 16-64-64-26", per_call(partial(net.predict_proba, row)), "ONNX Runtime", theirs, 2)
    ours = time_ours(net, partial(net.predict_proba, batch), repeats=5)
    theirs = min(best_seconds(partial(session.run, ["probabilities"], {name: batch}), 5) for session in sessions)
    compare(f"predict {len(batch):,} rows", ours, "ONNX Runtime", theirs, 1.3, f"they differ by {gap:.1g}")


def bayes(work: str, name: str, x: Any, y: Any, targets: tuple[int, int]) -> None:
    ours, peer = getattr(spinet, name)(), getattr(naive_bayes, name)()
    for step, arguments, target in zip(("fit", "predict_proba"), ((x, y), (x,)), targets, strict=True):
        seconds = time_ours(ours, partial(getattr(ours, step), *arguments))
        theirs = time_peer(partial(getattr(peer, step), *arguments))
        quality = f"accuracy {ours.score(x[:9999], y[:9999]):.4f} against {peer.score(x[:9999], y[:9999]):.4f}"
        compare(f"{work}, {step}", seconds, "scikit-learn", theirs, target * ALLOWANCE, quality)


def gaussian() -> None:
    random = np.random.default_rng(0)
    y = random.integers(10, size=1_000_000)
    x = random.standard_normal((len(y), 50)) + random.normal(0, 0.3, (10, 50))[y]
    bayes("Gaussian, 1M x 50 float64", "GaussianNB", x, y, (10, 20))


def images() -> None:
    pixels, y = fashion_mnist()
    x = pixels.astype(np.float32)
    bayes("multinomial, 60,000 x 784", "MultinomialNB", x, y, (5, 5))
    x /= 255
    ours = spinet.Perceptron(max_iter=5)
    peers = [linear_model.Perceptron(max_iter=5, tol=None, n_jobs=threads) for threads in THREAD_COUNTS]
    theirs = min(timeit.timeit(partial(peer.fit, x, y), number=1) for peer in peers)
    seconds = time_ours(ours, partial(ours.fit, x, y))
    quality = f"accuracy {ours.score(x, y):.4f} against {peers[0].score(x, y):.4f}"
    compare("perceptron, 60,000 x 784, 5 epochs", seconds, "scikit-learn", theirs, 10 * ALLOWANCE, quality)


def rbm() -> None:
    x = suite_rbm.binary_images(FASHION / suite_rbm.IMAGES)
    ours = spinet.BernoulliRBM(suite_rbm.HIDDEN, learning_rate=suite_rbm.RATE, batch_size=suite_rbm.BATCH, n_iter=1)
    seconds = time_ours(ours.set_params(options={"schedule": "constant"}), partial(ours.fit, x))
    theirs, error = suite_rbm.time_torch(x)
    quality = f"reconstruction error {ours.loss_curve_[0]:.0f} against {error:.0f} nats"
    compare("RBM 784x500, one epoch", seconds, "PyTorch", theirs, 2 * ALLOWANCE, quality)


def hopfield() -> None:
    random = np.random.default_rng(0)
    patterns = random.choice(np.array([-1, 1], np.float32), (100, 1024))
    clean = np.tile(patterns, (10, 1))
    probes = np.where(random.random(clean.shape) < 0.1, -clean, clean)
    weights = patterns.T @ patterns - 100 * np.eye(1024, dtype=np.float32)
    memory = spinet.HopfieldNetwork("hebb").fit(patterns)
    peer = partial(suite_hopfield.numpy_recall, weights, probes)
    quality = f"pixels right {np.mean(memory.transform(probes) == clean):.4f} against {np.mean(peer() == clean):.4f}"
    ours = time_ours(memory, partial(memory.transform, probes))
    compare("Hopfield, 100 x 1,024, 1,000 probes", ours, "NumPy", time_peer(peer), 5 * ALLOWANCE, quality)


def annealing() -> None:
    """Through dimod, so with the conversion of the model and the samples, which the peer's own clock leaves out."""
    for name in ("G1", "G22"):
        model = suite_anneal.model_of(data_file(f"ising/{name}.txt"))
        peer = suite_anneal.run_dwave(model)
        for sweeps in suite_anneal.SWEEP_LADDER:
            sample = partial(SimulatedAnnealingSampler().sample, model, None, suite_anneal.READS, sweeps)
            cut = -np.mean([sample(seed=seed).record.energy for seed in suite_anneal.SEEDS])
            if cut >= peer.mean_cut:
                break
        ours = min(best_seconds(partial(sample, n_jobs=threads)) for threads in THREAD_COUNTS)
        quality = f"{sweeps} sweeps, mean cut {cut:.1f} against {peer.mean_cut:.1f}"
        compare(f"anneal {name}", ours, "dwave-samplers", peer.seconds, 40 * ALLOWANCE, quality)


def main() -> None:
    warnings.simplefilter("ignore", spinet.SpinetWarning)
    for part in (prediction, gaussian, images, rbm, hopfield):
        part()
    for case in CASES:
        training(case)
    annealing()
