"""Files of format version 1 open, and answer as they did. Other processors may round differently."""

import io

import numpy as np
import pandas as pd
import pytest
from cases import CASES, FOLDER
from sklearn.datasets import load_svmlight_file
from support import COMMAND, command

import spinet

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def assert_as_recorded(found, recorded):
    pd.testing.assert_frame_equal(found, recorded, rtol=1e-4, atol=1e-6, check_dtype=False)


def rows_of(name):
    path = FOLDER / name
    if path.suffix == ".txt":
        return np.array(
            [[{"#": 1, ".": 0, "?": np.nan}[c] for c in "".join(g.split())] for g in path.read_text().split("\n\n")]
        )
    return {
        ".csv": pd.read_csv,
        ".npy": lambda p: np.load(p).reshape(-1, 9),
        ".svm": lambda p: load_svmlight_file(p)[0],
    }[path.suffix](path)


@every_case
def test_the_command(case):
    assert_as_recorded(pd.read_csv(io.StringIO(case.ask(COMMAND))), pd.read_csv(case.answer))
    assert case.name.split("_")[0] in command("info", case.model).splitlines()[0]


@every_case
@pytest.mark.filterwarnings("ignore:.*Pune")
def test_python(case):
    model, recorded = spinet.load(case.model), pd.read_csv(case.answer)
    verb, name, *_ = case.question.split()
    X = rows_of(name)
    if isinstance(model, spinet.HopfieldNetwork):
        found = np.column_stack([model.recall(X).energies, model.transform(X)])
        recorded = recorded.filter(regex=r"^(energy|p\d+)$")
    elif verb == "recall":
        found, recorded = model.fill(X), recorded[X.columns]
    elif hasattr(model, "classes_"):
        assert list(model.predict(X)) == list(recorded.pop("prediction"))
        found = model.predict_proba(X)
    else:
        found = model.predict(X) if hasattr(model, "predict") else model.transform(X)
    assert_as_recorded(pd.DataFrame(found, columns=recorded.columns), recorded)
