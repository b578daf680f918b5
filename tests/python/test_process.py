"""Threads, signals and forks."""

import importlib.util
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import blobs, script

import spinet

START = """
import os, numpy as np, spinet
X = np.random.default_rng(0).normal(size=(3000, 20))
y = X[:, 0] > 0
def fit(**given):
    return spinet.MLPClassifier(max_iter=2, **given).fit(X, y).predict_proba(X)
"""


@pytest.mark.parametrize(
    "endless",
    [
        lambda: spinet.MLPClassifier(recipe="plain", max_iter=10**9).fit(*blobs()),
        lambda: spinet.anneal(np.random.default_rng(0).normal(size=(200, 200)), "ising", time=1e6),
    ],
)
def test_ctrl_c_interrupts(endless):
    # The timer's thread can send the signal only if the engine has released the GIL.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless()
    signal.signal(signal.SIGINT, earlier)


def test_ctrl_c_interrupts_a_prediction():
    X = np.broadcast_to(np.ones(4, np.float32), (10**7, 4))  # many minutes of work, in no memory
    model = spinet.MLPRegressor((2000, 2000, 2000), recipe="plain", max_iter=1).fit(np.eye(4), np.arange(4.0))
    test_ctrl_c_interrupts(lambda: model.predict(X))


def test_threads_change_no_result():
    X, y = blobs(2000)
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(lambda jobs: spinet.MLPClassifier(max_iter=3, n_jobs=jobs).fit(X, y), [1, 2, None]))
        answers = list(pool.map(lambda model: model.predict_proba(X), models * 2))
    assert all(np.array_equal(answer, answers[0]) for answer in answers)


@pytest.mark.skipif(not os.path.isdir("/proc/self/task") or os.cpu_count() < 2, reason="counts threads, on Linux")
def test_thread_limits_and_fork():
    script(f"""{START}
import joblib, threadpoolctl
def started(work):
    before = len(os.listdir("/proc/self/task"))
    work()
    return len(os.listdir("/proc/self/task")) - before

assert started(lambda: fit(n_jobs=1)) == 0
with threadpoolctl.threadpool_limits(1):
    assert started(fit) == 0
assert started(fit) > 0

expected = fit()
for _ in range(5):
    if (child := os.fork()) == 0:
        os._exit(0 if np.array_equal(fit(), expected) else 1)
    assert np.array_equal(fit(), expected)
    assert os.waitpid(child, 0)[1] == 0

with joblib.parallel_config("loky", inner_max_num_threads=1):
    assert joblib.Parallel(2)([joblib.delayed(started)(fit)]) == [0]
""")


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="PyTorch is not installed")
@pytest.mark.parametrize("first", ["torch", "spinet"])
def test_beside_pytorch(first):
    script(f"""import {first}
import torch
{START}
expected = fit()
assert (torch.ones(500, 500) @ torch.ones(500, 500)).mean() == 500
X = torch.from_numpy(X)
assert np.array_equal(fit(), expected)
""")
