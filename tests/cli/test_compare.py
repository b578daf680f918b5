"""spinet compare, and the example of threshold units."""

import subprocess

import numpy as np
import pytest


def write_points(spinet, answer):
    x = np.random.default_rng(1).uniform(-1, 1, (200, 2))
    table = np.c_[x, np.arange(200) // 10, answer(x[:, 0], x[:, 1])]
    np.savetxt(spinet.folder / "d.csv", table, "%g", ",", header="a,b,group,y", comments="")


def errors(result):
    return {entry["model"]: entry["errors"] for entry in result["ranking"]}


def test_ranks_every_classifier_and_saves_the_best(spinet):
    write_points(spinet, lambda a, b: a * b > 0)
    compare = ["compare", "d.csv", "--target", "y", "--ignore", "group", "--folds", 3]
    result = spinet.json(*compare, "-o", "best.spinet")
    assert set(errors(result)) == {"mlp", "bayes", "perceptron", "delta", "baseline"}
    means = [entry["error"] for entry in result["ranking"]]
    assert means == sorted(means)
    assert means[0] < 0.15 < 0.3 < means[1]
    saved = spinet.json("info", "best.spinet")
    assert result["best"] == saved["model"] == "mlp"
    assert errors(spinet.json(*compare, "--threads", 1)) == errors(result)


def test_regression_beside_the_mean(spinet):
    write_points(spinet, lambda a, b: 3 * a - b)
    result = spinet.json("compare", "d.csv", "--target", "y", "--split-by", "group", "--effort", "low")
    assert [entry["model"] for entry in result["ranking"]] == ["delta", "mlp", "baseline"]
    assert result["ranking"][2]["error"] == pytest.approx(np.sqrt(10 / 3), rel=0.1)
    assert "baseline (mean)" in spinet("compare", "d.csv", "--target", "y", "--models", "delta").stdout


def test_nothing_is_learnt_from_held_out_rows(spinet):
    # Each row has a word of its own, so a model that had seen it would be perfect.
    labels = np.random.default_rng(1).integers(2, size=150)
    spinet.write("d.csv", "note,y\n" + "".join(f"word{i} word{i},{y}\n" for i, y in enumerate(labels)))
    result = spinet.json("compare", "d.csv", "--target", "y", "--models", "bayes,perceptron")
    assert result["ranking"][0]["error"] > 0.35


def test_refuses_bad_usage(spinet):
    write_points(spinet, lambda a, b: a + b)
    assert "--folds" in spinet.refusal("compare", "d.csv", "--target", "y", "--folds", 1)
    assert "regression" in spinet.refusal("compare", "d.csv", "--target", "y", "--models", "bayes")
    assert "d.csv" in spinet.refusal("compare", "d.csv", "--target", "y", "-o", "d.csv")


@pytest.mark.parametrize(("a", "b"), [(0, 0), (19, 23), (2**40 - 1, 1), (123456789, 987654321)])
def test_the_nand_adder_adds(spinet, a, b):
    program = spinet.path.parent / "examples" / "nand_adder"
    assert subprocess.check_output([program, str(a), str(b)], text=True) == f"{a} + {b} = {a + b}\n"
