"""The default training on sixteen public tables, beside scikit-learn's MLP, XGBoost and CatBoost with their defaults.

Every fifth row is a test row. A table's error is the share of wrong labels, or the RMSE over the target's standard
deviation. The score is the geometric mean of (error + 0.01) / (XGBoost's error + 0.01). spinet's time is the whole
command; a peer's is its encoding and fitting, without reading or imports.
"""

import gzip
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from harness import SPINET, data_file, report, run_json
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor


@dataclass(frozen=True)
class Table:
    file: str
    target: str  # a position, in a file with no header
    classes: bool
    ignore: tuple[str, ...] = ()


TABLES = [
    Table("abalone.csv", "Rings", False),
    Table("adult-train.csv.gz", "15", True),
    Table("auto-mpg.csv", "mpg", False, ("name",)),
    Table("bank-additional-full.csv.gz", "y", True),
    Table("bike-hour.csv.gz", "cnt", False, ("instant", "dteday", "casual", "registered")),
    Table("concrete.csv", "strength", False),
    Table("credit-g.csv", "class", True),
    Table("diamonds.csv.gz", "price", False),
    Table("housing.csv.gz", "median_house_value", False),
    Table("letter.csv", "letter", True),
    Table("magic04.csv.gz", "class", True),
    Table("phoneme.csv", "6", True),
    Table("spambase.csv.gz", "class", True),
    Table("telco-churn.csv", "Churn", True, ("customerID",)),
    Table("titanic.csv", "Survived", True, ("PassengerId", "Name", "Ticket", "Cabin")),
    Table("winequality-white.csv", "quality", False),
]
Result = tuple[float, float]  # error, seconds


def write_parts(table: Table, folder: Path) -> None:
    content = data_file(f"tables/{table.file}").read_bytes()
    content = gzip.decompress(content) if table.file.endswith(".gz") else content
    rows = [line for line in content.splitlines() if line.strip()]
    header = [] if table.target.isdigit() else [rows.pop(0)]
    (folder / "all.csv").write_bytes(b"\n".join(header + rows))
    (folder / "test.csv").write_bytes(b"\n".join(header + rows[4::5]))
    del rows[4::5]
    (folder / "train.csv").write_bytes(b"\n".join(header + rows))


def run_spinet(table: Table, folder: Path, *options: object) -> Result:
    columns = ["--target", table.target, "--task", "classification" if table.classes else "regression"]
    columns += ["--ignore", ",".join(table.ignore)] if table.ignore else []
    start = time.perf_counter()
    run_json(SPINET, "train", folder / "train.csv", *columns, *options, "--quiet", "--json", "-o", folder / "model")
    seconds = time.perf_counter() - start
    figures = run_json(SPINET, "evaluate", folder / "model", folder / "test.csv", "--quiet", "--json")
    return figures["error"] if table.classes else (1 - figures["r2"]) ** 0.5, seconds


def sklearn_mlp(x: Any, classes: bool) -> tuple[Any, Any]:
    net = MLPClassifier(random_state=0)
    if not classes:
        net = TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler())
    return make_pipeline(SimpleImputer(), StandardScaler(), net), pd.get_dummies(x).to_numpy("float32")


def xgboost(x: Any, classes: bool) -> tuple[Any, Any]:
    return XGBClassifier() if classes else XGBRegressor(), pd.get_dummies(x).to_numpy("float32")


def catboost(x: Any, classes: bool) -> tuple[Any, Any]:
    text = list(x.select_dtypes(exclude="number"))
    kind = CatBoostClassifier if classes else CatBoostRegressor
    return kind(cat_features=text, verbose=False, allow_writing_files=False), x.fillna(dict.fromkeys(text, "?"))


def run_peer(peer: Callable[[Any, bool], tuple[Any, Any]], table: Table, folder: Path) -> Result:
    separator = max(",;", key=(folder / "all.csv").read_text().partition("\n")[0].count)
    header = None if table.target.isdigit() else 0
    frame = pd.read_csv(folder / "all.csv", sep=separator, header=header, skipinitialspace=True, na_values="?")
    y = frame.pop(int(table.target) - 1 if header is None else table.target)
    y = pd.factorize(y)[0] if table.classes else y.to_numpy(float)
    test = frame.index % 5 == 4
    start = time.perf_counter()
    model, x = peer(frame.drop(columns=list(table.ignore)), table.classes)
    model.fit(x[~test], y[~test])
    seconds = time.perf_counter() - start
    answers, truth = model.predict(x[test]).ravel(), y[test]
    return (answers != truth).mean() if table.classes else ((answers - truth) ** 2).mean() ** 0.5 / truth.std(), seconds


def measure(table: Table, folder: Path) -> dict[str, Result]:
    write_parts(table, folder)
    seeds = [run_spinet(table, folder, "--seed", seed) for seed in range(3)]
    return {
        "low": run_spinet(table, folder, "--effort", "low"),
        "spinet": (fmean(error for error, _ in seeds), fmean(seconds for _, seconds in seeds)),
        "high": run_spinet(table, folder, "--effort", "high"),
        **{peer.__name__: run_peer(peer, table, folder) for peer in (sklearn_mlp, xgboost, catboost)},
    }


def main() -> None:
    warnings.simplefilter("ignore")
    rows: list[dict[str, Result]] = []
    with tempfile.TemporaryDirectory() as name:
        for table in TABLES:
            rows.append(measure(table, Path(name)))
            if len(rows) == 1:
                print(" " * 28, *(f"{who:>12}" for who in rows[0]))
            print(f"{table.file:28}", *(f"{error:12.4f}" for error, _ in rows[-1].values()), flush=True)
    scores = {w: geometric_mean((row[w][0] + 0.01) / (row["xgboost"][0] + 0.01) for row in rows) for w in rows[0]}
    times = {who: sum(row[who][1] for row in rows) for who in rows[0]}
    print(f"{'score':28}", *(f"{score:12.3f}" for score in scores.values()))
    print(f"{'seconds':28}", *(f"{seconds:12.1f}" for seconds in times.values()))
    report("default, beside scikit-learn", times["sklearn_mlp"] / times["spinet"], 8, f"score {scores['spinet']:.3f}")
    report("--effort high, beside CatBoost", times["catboost"] / times["high"], 2, f"score {scores['high']:.3f}")
