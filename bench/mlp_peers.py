"""Trains one net with one peer and prints its speed as JSON: mlp_peers.py PEER CASE THREADS.

Each run is a process of its own, bound to its cores, since a thread count cannot be changed once JAX has started.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from mlp_cases import CASES, Case, rows_of
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Labels = NDArray[np.int32]
Trainer = tuple[Callable[[], object], Callable[[], float]]  # runs an epoch; gives the accuracy on the rows


def with_jax(case: Case, x: Floats, y: Labels) -> Trainer:
    import jax
    import jax.numpy as jnp

    def logits(layers: Any, inputs: Any) -> Any:
        for w, b in layers[:-1]:
            inputs = getattr(jax.nn, case.activation)(inputs @ w + b)
        return inputs @ layers[-1][0] + layers[-1][1]

    def loss(layers: Any, inputs: Any, labels: Any) -> Any:
        log_p = jax.nn.log_softmax(logits(layers, inputs))
        return -(log_p * jax.nn.one_hot(labels, case.layers[-1])).sum() / case.batch

    @jax.jit
    def epoch(state: Any, order: Any, inputs: Any, labels: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            layers, m, v, t = state
            gradient = jax.grad(loss)(layers, inputs[rows], labels[rows])
            if case.optimizer == "sgd":
                return (jax.tree.map(lambda w, g: w - case.rate * g, layers, gradient), m, v, t), None
            m = jax.tree.map(lambda a, g: 0.9 * a + 0.1 * g, m, gradient)
            v = jax.tree.map(lambda a, g: 0.999 * a + 0.001 * g * g, v, gradient)
            rate = case.rate * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
            return (jax.tree.map(lambda w, a, b: w - rate * a / (jnp.sqrt(b) + 1e-8), layers, m, v), m, v, t + 1), None

        return jax.lax.scan(step, state, order)[0]

    random = np.random.default_rng(0)
    layers = [
        (jnp.asarray(random.uniform(-1, 1, (i, o)) * (6 / (i + o)) ** 0.5, jnp.float32), jnp.zeros(o))
        for i, o in pairwise(case.layers)
    ]
    zeros = jax.tree.map(jnp.zeros_like, layers) if case.optimizer == "adam" else None
    state = [(layers, zeros, zeros, jnp.float32(1))]
    inputs, labels = jnp.asarray(x), jnp.asarray(y)

    def run() -> None:
        order = random.permutation(len(y))[: len(y) // case.batch * case.batch].reshape(-1, case.batch)
        state[0] = jax.block_until_ready(epoch(state[0], order, inputs, labels))

    return run, lambda: float((logits(state[0][0], inputs).argmax(1) == labels).mean())


def with_torch(case: Case, x: Floats, y: Labels) -> Trainer:
    import torch

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    activation = torch.nn.ReLU if case.activation == "relu" else torch.nn.Sigmoid
    parts = [part for i, o in pairwise(case.layers) for part in (torch.nn.Linear(i, o), activation())]
    net = torch.nn.Sequential(*parts[:-1])
    rule = (torch.optim.Adam if case.optimizer == "adam" else torch.optim.SGD)(net.parameters(), case.rate, fused=True)
    inputs, labels = torch.from_numpy(x), torch.from_numpy(y).long()

    def run() -> None:
        for rows in torch.randperm(len(y)).split(case.batch):
            rule.zero_grad()
            torch.nn.functional.cross_entropy(net(inputs[rows]), labels[rows]).backward()
            rule.step()

    return run, lambda: float((net(inputs).argmax(1) == labels).float().mean())


def with_sklearn(case: Case, x: Floats, y: Labels) -> Trainer:
    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore")
    net = MLPClassifier(
        case.layers[1:-1],
        activation="relu" if case.activation == "relu" else "logistic",
        solver=case.optimizer,
        batch_size=case.batch,
        learning_rate_init=case.rate,
        momentum=0,
        alpha=0,
        random_state=0,
    )
    classes = np.unique(y)
    return lambda: net.partial_fit(x, y, classes=classes), lambda: float(net.score(x, y))


PEERS = {"JAX": with_jax, "PyTorch": with_torch, "scikit-learn": with_sklearn}


def main() -> None:
    peer, case, threads = sys.argv[1], CASES[int(sys.argv[2])], int(sys.argv[3])
    assert len(os.sched_getaffinity(0)) == threads, "start it under taskset"
    x, y = rows_of(case)
    inputs = (x / (255 if x.dtype == np.uint8 else 1)).astype(np.float32)
    run_epoch, accuracy = PEERS[peer](case, inputs, y)
    run_epoch()
    times = []
    for _ in range(2):
        start = time.perf_counter()
        run_epoch()
        times.append(time.perf_counter() - start)
    print(json.dumps({"rows_per_second": len(y) / min(times), "accuracy": accuracy()}))


if __name__ == "__main__":
    main()
