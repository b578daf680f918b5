"""Reading CSV beside polars: time, and peak memory against the size of the parsed table."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import BUILD, THREAD_COUNTS, best_seconds, report, run_json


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
    yield "150 x 5", numbers(150, 5), None


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table, target in tables():
            table.write_csv(path)
            peer = best_seconds(partial(pl.read_csv, path))
            runs = [run_json(BUILD / "bench" / "read_speed", path, threads, 4) for threads in THREAD_COUNTS]
            ours = min(runs, key=lambda run: run["seconds"])
            assert (ours["rows"], ours["columns"]) == table.shape
            memory = f"peak {ours['peak_bytes'] / 1e6:.0f} MB for a table of {ours['table_bytes'] / 1e6:.0f} MB"
            times = f"{ours['seconds'] * 1e3:.2f} ms, polars {peer * 1e3:.2f} ms"
            report(name, peer / ours["seconds"], target, f"{times}; {memory}")
