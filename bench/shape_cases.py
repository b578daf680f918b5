"""Made-up classification data in shapes that no recipe was tuned to. A hidden rule gives the labels, with noise."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

Rows = tuple[Any, Any]
"""A polars frame, a sparse matrix or an array of images; and the labels."""


def numbers(rows: int, cols: int, classes: int) -> Rows:
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    centres = random.normal(size=(classes, cols)) * np.sqrt(4 * np.log(classes) / min(cols, 500))
    x = (random.standard_normal((rows, cols)) + centres[y]).round(3)
    return pl.DataFrame(x, [f"x{i}" for i in range(cols)], orient="row"), y


def categories(rows: int, values: int) -> Rows:
    random = np.random.default_rng(0)
    codes, x = random.integers(values, size=rows), random.standard_normal(rows).round(3)
    y = 2 * random.normal(size=values)[codes] + x + random.logistic(size=rows) > 0
    return pl.DataFrame({"shop": codes, "x": x}).with_columns(pl.format("shop-{}", "shop")), y.astype(int)


def counts(rows: int, cols: int, classes: int) -> Rows:
    """Forty draws a row by Zipf's law, as of words. In a tenth of them, the class shifts the column."""
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    drawn = (cols ** random.random((rows, 40))).astype(int)
    drawn = np.where(random.random(drawn.shape) < 0.1, drawn + 997 * y[:, None], drawn) % cols
    x = sparse.csr_matrix((np.ones(drawn.size), drawn.ravel(), np.arange(0, drawn.size + 1, 40)), (rows, cols))
    x.sum_duplicates()
    return x, y


def texts(rows: int, words: int, classes: int) -> Rows:
    x, y = counts(rows, words, classes)
    return pl.DataFrame({"text": [" ".join(f"word{i}" for i in row) for row in np.split(x.indices, x.indptr[1:-1])]}), y


def images(rows: int, classes: int) -> Rows:
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    ink = random.random((rows, 784), np.float32) < random.uniform(0.2, 0.4, (classes, 784)).astype(np.float32)[y]
    return ink * random.integers(256, size=ink.shape, dtype=np.uint8), y


SHAPES: dict[str, Callable[[], Rows]] = {
    "125 x 3": partial(numbers, 125, 3, 2),
    "10M x 3": partial(numbers, 10_000_000, 3, 2),
    "75 x 20,000": partial(numbers, 75, 20_000, 2),
    "50,000 x 50, 1,000 classes": partial(numbers, 50_000, 50, 1000),
    "50,000 x 100,000 sparse": partial(counts, 50_000, 100_000, 2),
    "500,000 rows, 50,000 categories": partial(categories, 500_000, 50_000),
    "20,000 texts, 8 classes": partial(texts, 20_000, 30_000, 8),
    "20,000 images, 10 classes": partial(images, 20_000, 10),
}


def write(x: Any, y: Any, stem: Path) -> list[object]:
    """Writes the rows in the format that suits them, and returns the arguments that name the files."""
    if isinstance(x, pl.DataFrame):
        x.with_columns(y=y).write_csv(stem.with_suffix(".csv"))
        return [stem.with_suffix(".csv")]
    if sparse.issparse(x):
        cells = [f"{col + 1}:{value:g}" for col, value in zip(x.indices.tolist(), x.data.tolist(), strict=True)]
        lines = (f"{label} {' '.join(cells[x.indptr[i] : x.indptr[i + 1]])}\n" for i, label in enumerate(y))
        stem.with_suffix(".svm").write_text("".join(lines))
        return [stem.with_suffix(".svm")]
    np.save(stem.with_suffix(".npy"), x.reshape(-1, 28, 28))
    np.save(stem.with_suffix(".labels.npy"), y)
    return [stem.with_suffix(".npy"), "--labels", stem.with_suffix(".labels.npy")]
