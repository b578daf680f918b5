"""The nets and rows on which training speed is measured."""

import gzip
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from harness import FASHION
from numpy.typing import NDArray


@dataclass(frozen=True)
class Case:
    layers: tuple[int, ...]
    activation: str
    optimizer: str
    batch: int
    rate: float
    rows: int
    epochs: int  # of spinet's timed run
    target: float | None

    @property
    def name(self) -> str:
        return f"{'-'.join(map(str, self.layers))}, {self.optimizer}, batch {self.batch}"

    @property
    def flops_per_row(self) -> int:
        """Three products a layer, but the first layer passes nothing back."""
        return 6 * sum(i * o for i, o in pairwise(self.layers)) - 2 * self.layers[0] * self.layers[1]


CASES = [
    Case((16, 64, 64, 26), "relu", "adam", 32, 0.001, 16000, 60, 2),
    Case((784, 30, 10), "sigmoid", "sgd", 10, 0.1, 20000, 20, 3),
    Case((784, 128, 10), "relu", "adam", 128, 0.001, 20480, 15, 2),
    Case((16, 256, 256, 256, 26), "relu", "adam", 256, 0.001, 16384, 10, 1.5),
    Case((784, 1024, 1024, 10), "relu", "adam", 256, 0.001, 8192, 4, 1.2),
    Case((23, 47, 31, 5), "relu", "adam", 19, 0.001, 15200, 100, None),
]


def read_images(folder: Path, part: str) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    images = gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784), np.array(list(labels[8:]), np.int32)


def rows_of(case: Case) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Fashion-MNIST for 784 inputs; otherwise normal numbers, labelled by a random net."""
    if case.layers[0] == 784:
        images, labels = read_images(FASHION, "train")
        return images[: case.rows], labels[: case.rows]
    random = np.random.default_rng(0)
    x = random.normal(size=(case.rows, case.layers[0])).astype(np.float32)
    hidden = np.tanh(x @ random.normal(size=(case.layers[0], 32)) / 3)
    return x, (hidden @ random.normal(size=(32, case.layers[-1]))).argmax(1).astype(np.int32)
