"""Reading CSV beside polars, and LIBSVM beside scikit-learn: time, and peak memory against the table."""

import gzip
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import BUILD, THREAD_COUNTS, best_seconds, report, run_json
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file


def tables() -> Iterator[tuple[str, pl.DataFrame, float | None]]:
    random = np.random.default_rng(0)

    def numbers(rows: int, count: int) -> pl.DataFrame:
        return pl.DataFrame({f"x{i}": random.normal(size=rows).round(4) for i in range(count)})

    def words(name: str, rows: int, distinct: int, pattern: str) -> pl.Series:
        return pl.Series(name, [pattern.format(i) for i in range(distinct)]).gather(
            random.integers(distinct, size=rows)
        )

    rows = 1_000_000
    mixed = numbers(rows, 19).with_columns(words(f"c{n}", rows, n, "k{}") for n in (2, 12, 200))
    yield "1M x 22, numbers and categories", mixed, 1.2
    yield "2,000 x 2,000", numbers(2000, 2000), None
    quoted = words("text", 300_000, 1000, 'Smith, "J." of\nhouse {}')
    yield "300,000 x 4, quoted text", numbers(300_000, 3).with_columns(quoted), None
    yield "500,000 x 4, mostly distinct text", numbers(500_000, 3).with_columns(words("id", 500_000, rows, "u{}")), None
    yield "10M x 3", numbers(10 * rows, 3), None
    yield "60 x 20,000", numbers(60, 20_000), None
    yield "1M x 3, gzip", numbers(rows, 3), None
    yield "150 x 5", numbers(150, 5), None


def compare(
    name: str, path: Path, shape: tuple[int, int], peer: str, read: Callable[[Path], object], target: float | None
) -> None:
    theirs = best_seconds(partial(read, path))
    runs = [run_json(BUILD / "bench" / "read_speed", path, threads, 4) for threads in THREAD_COUNTS]
    ours = min(runs, key=lambda run: run["seconds"])
    assert (ours["rows"], ours["columns"]) == shape
    memory = f"peak {ours['peak_bytes'] / 1e6:.0f} MB for a table of {ours['table_bytes'] / 1e6:.0f} MB"
    times = f"{ours['seconds'] * 1e3:.2f} ms, {peer} {theirs * 1e3:.2f} ms"
    report(name, theirs / ours["seconds"], target, f"{times}; {memory}")


def write_sparse_rows(path: Path, rows: int, columns: int) -> None:
    random = np.random.default_rng(0)
    matrix = sparse.random(rows, columns, density=60 / columns, format="csr", random_state=random)
    matrix.data = matrix.data.round(4)
    dump_svmlight_file(matrix, random.integers(2, size=rows), str(path), zero_based=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table, target in tables():
            table.write_csv(path)
            if name.endswith("gzip"):
                path.write_bytes(gzip.compress(path.read_bytes()))
            compare(name, path, table.shape, "polars", pl.read_csv, target)
        write_sparse_rows(path, 50_000, 100_000)
        compare("50,000 x 100,000, LIBSVM", path, (50_000, 1), "scikit-learn", load_svmlight_file, None)
