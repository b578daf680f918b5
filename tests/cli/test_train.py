import csv
import io
import json
import os
import pty
import signal
import subprocess

import numpy as np
import pytest
from safetensors import safe_open
from sklearn import metrics

PLAIN = ["--recipe", "plain"]


def write_table(spinet, name, **columns):
    rows = zip(*columns.values(), strict=True)
    return spinet.write(name, ",".join(columns) + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


def blobs(spinet, name="blobs.csv", rows=300, seed=0, spread=0.5, labels=("cat", "dog", "eel")):
    random = np.random.default_rng(seed)
    kind = np.arange(rows) % 3
    points = np.array([[0, 0], [3, 0], [0, 3]])[kind] + spread * random.normal(size=(rows, 2))
    return write_table(spinet, name, a=points[:, 0], b=points[:, 1], y=np.array(labels)[kind])


def line(spinet, name="line.csv", scale=1):
    x = np.arange(1000, 1101)
    return write_table(spinet, name, x=x, y=scale * (85 + 0.04 * (x - 1000)))


def train(spinet, table, *options, model="m.spinet"):
    return spinet.json("train", table, "--target", "y", *options, "-o", model)


def predict(spinet, table, *options, model="m.spinet"):
    return list(csv.DictReader(io.StringIO(spinet("predict", model, table, *options).stdout)))


def evaluate(spinet, table, model="m.spinet"):
    return spinet.json("evaluate", model, table)


@pytest.mark.parametrize("recipe", ["auto", "plain"])
@pytest.mark.parametrize(
    "options",
    [
        *(f"--activation {name}" for name in ["identity", "relu", "sigmoid", "tanh", "silu"]),
        *(f"--loss {name}" for name in ["mse", "binary-cross-entropy", "mae", "huber", "auto-select"]),
        *(f"--optimizer {name}" for name in ["sgd", "momentum", "rprop"]),
        *(f"--schedule {name}" for name in ["constant", "cosine", "linear", "plateau", "bold-driver"]),
        *(f"--init {name}" for name in ["lecun", "glorot", "he", "uniform:0.1"]),
        "--init normal --learning-rate 0.01",
        "--dropout 0.3 --l2 0.001",
        "--ensemble 3 --batch-size 7",
    ],
)
def test_every_option_learns(spinet, recipe, options):
    train(spinet, blobs(spinet), "--recipe", recipe, "--epochs", 30, *options.split())
    assert evaluate(spinet, blobs(spinet, "test.csv", seed=1))["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--epochs 0", "--epochs"),
        ("--dropout 1", "--dropout"),
        ("--hidden 4,0", "--hidden"),
        ("--hidden 100000,100000", "limit"),
        ("--learning-rate fast", "expected a number"),
        ("--init zeros", "lecun"),
        ("--model forest", "mlp"),
        ("--class-weight cow=2", "cat, dog, eel"),
        ("--optimizer sgd --momentum 0.5", "--momentum"),
        ("--recipe plain --effort high", "--effort"),
    ],
)
def test_bad_options_are_refused(spinet, options, cause):
    assert cause in spinet.refusal("train", blobs(spinet), "--target", "y", *options.split(), "-o", "m")
    assert not (spinet.folder / "m").exists()


@pytest.mark.parametrize("labels", [("cat", "dog", "eel"), ("no", "yes", "yes")])
def test_class_measures_agree_with_scikit_learn(spinet, labels):
    test = blobs(spinet, "test.csv", seed=1, spread=1.5, labels=labels)
    result = train(spinet, blobs(spinet, spread=1.5, labels=labels), "--test", test)
    rows, found = predict(spinet, test, "--proba", "--keep", "y"), evaluate(spinet, test)
    truth, answers = [row["y"] for row in rows], [row["prediction"] for row in rows]
    p = np.array([[float(row[f"p_{label}"]) for label in sorted(set(labels))] for row in rows])
    p /= p.sum(1, keepdims=True)
    assert found == result["test"]
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, answers))
    assert found["error"] == pytest.approx(1 - found["accuracy"])
    assert found["log_loss"] == pytest.approx(metrics.log_loss(truth, p), rel=1e-5)
    auc = metrics.roc_auc_score(truth, p if p.shape[1] > 2 else p[:, 1], multi_class="ovr")
    assert found["auc"] == pytest.approx(auc, rel=1e-4)
    assert found["confusion"] == metrics.confusion_matrix(truth, answers).tolist()
    precision, recall, _, _ = metrics.precision_recall_fscore_support(truth, answers)
    assert [c["precision"] for c in found["classes"]] == pytest.approx(precision)
    assert [c["recall"] for c in found["classes"]] == pytest.approx(recall)


def test_regression_measures_agree_with_scikit_learn(spinet):
    x = np.random.default_rng(0).normal(size=200)
    truth = np.column_stack([np.sin(x), 50 * x * x])
    table = write_table(spinet, "t.csv", x=x, u=truth[:, 0], v=truth[:, 1])
    spinet("train", table, "--target", "u,v", "-o", "m.spinet")
    answers = [[float(row["prediction_u"]), float(row["prediction_v"])] for row in predict(spinet, table)]
    found = evaluate(spinet, table)
    assert found["rmse"] == pytest.approx(metrics.mean_squared_error(truth, answers) ** 0.5)
    assert found["mae"] == pytest.approx(metrics.mean_absolute_error(truth, answers))
    assert found["r2"] == pytest.approx(metrics.r2_score(truth, answers))


def test_other_tools_can_read_the_weights(spinet):
    table = blobs(spinet)
    train(spinet, table, *PLAIN, "--hidden", 5, "--activation", "tanh")
    with safe_open(spinet.folder / "m.spinet", "np") as file:
        assert json.loads(file.metadata()["spinet"])["format_version"] == 1
        tensor = file.get_tensor
        x = np.loadtxt(table, delimiter=",", skiprows=1, usecols=(0, 1))
        hidden = np.tanh((x - x.mean(0)) / x.std(0) @ tensor("net0.layer0.weight") + tensor("net0.layer0.bias"))
        odds = np.exp(hidden @ tensor("net0.layer1.weight") + tensor("net0.layer1.bias"))
    found = [float(row["p_dog"]) for row in predict(spinet, table, "--proba")]
    assert found == pytest.approx(odds[:, 1] / odds.sum(1), abs=1e-5)


def test_early_stopping_restores_the_best_epoch(spinet):
    held_out = blobs(spinet, "held.csv", seed=1, spread=2.5)
    options = [*PLAIN, "--hidden", "64,64", "--learning-rate", 0.01, "--epochs", 500, "--patience", 20]
    result = train(spinet, blobs(spinet, rows=60, spread=2.5), *options, "--validation", held_out)
    scores = [epoch["validation"]["brier"] for epoch in result["history"]]
    assert result["epochs"] == result["kept_epoch"] + 20 == len(scores)
    assert evaluate(spinet, held_out)["brier"] == pytest.approx(min(scores))


def test_test_rows_never_steer(spinet):
    table, test = blobs(spinet, spread=2), blobs(spinet, "test.csv", seed=1)
    train(spinet, table, model="without")
    result = train(spinet, table, "--test", test, model="with")
    assert all("accuracy" in epoch["test"] for epoch in result["history"])
    assert predict(spinet, test, "--proba", model="with") == predict(spinet, test, "--proba", model="without")


def test_the_bold_driver_never_lets_the_loss_rise(spinet):
    options = [*PLAIN, "--optimizer", "sgd", "--schedule", "bold-driver", "--batch-size", 1000, "--epochs", 60]
    history = train(spinet, line(spinet), *options, "--learning-rate", 1000)["history"]
    losses = [epoch["loss"] for epoch in history]
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] < 0.01


def test_weights_move_the_answer(spinet):
    table = write_table(spinet, "t.csv", x=[0, 0, 1, 1] * 50, y=["a", "b"] * 100, w=[3, 1, 1, 1] * 50)
    options = [*PLAIN, "--epochs", 100, "--schedule", "linear", "--learning-rate", 0.01]
    train(spinet, table, *options, "--weight", "w")
    assert [float(row["p_a"]) for row in predict(spinet, table, "--proba")[1:3]] == pytest.approx([0.75, 0.5], abs=0.02)
    train(spinet, table, *options, "--weight", "w", "--class-weight", "balanced")
    assert float(predict(spinet, table, "--proba")[2]["p_a"]) == pytest.approx(1 / 3, abs=0.02)
    train(spinet, table, *options, "--ignore", "w", "--class-weight", "b=4")
    assert float(predict(spinet, table, "--proba")[0]["p_a"]) == pytest.approx(0.2, abs=0.02)


def test_resume_goes_on_from_the_weights(spinet):
    table = blobs(spinet)
    first = train(spinet, table, *PLAIN, "--hidden", 8, "--optimizer", "sgd", "--epochs", 3, model="first")
    second = spinet.json("train", table, "--resume", "first", "--epochs", 4, "-o", "second")
    assert second["history"][:3] == first["history"]
    assert second["settings"]["optimizer"] == "sgd"
    whole = train(spinet, table, *PLAIN, "--hidden", 8, "--optimizer", "sgd", "--epochs", 7, model="whole")
    assert second["history"] == whole["history"]
    assert "cannot change" in spinet.refusal("train", table, "--resume", "first", "--hidden", 9, "-o", "third")


@pytest.mark.parametrize("options", [[], [*PLAIN, "--hidden", "200,200", "--batch-size", 100, "--dropout", 0.1]])
def test_threads_change_no_byte_but_the_seed_does(spinet, options):
    table = blobs(spinet)
    for name, more in {"one": ["--threads", 1], "two": ["--threads", 2], "seed": ["--seed", 5]}.items():
        train(spinet, table, *options, "--epochs", 5, *more, model=name)
    one, two, seed = ((spinet.folder / name).read_bytes() for name in ("one", "two", "seed"))
    assert one == two != seed


@pytest.mark.parametrize("options", [[], PLAIN])
def test_a_small_slope_on_a_large_offset_is_learnt(spinet, options):
    table = line(spinet)
    assert "no better" not in spinet("train", table, "--target", "y", *options, "-o", "m.spinet").stderr
    assert evaluate(spinet, table)["r2"] > 0.98


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_useless_model_says_so(spinet, task):
    random = np.random.default_rng(0)
    table = write_table(spinet, "t.csv", x=random.normal(size=600), y=random.integers(0, 2, 600))
    assert "no better than" in spinet("train", table, "--target", "y", "--task", task, "-o", "m").stderr


@pytest.mark.parametrize("options", [[], PLAIN])
def test_a_tiny_column_keeps_its_signal(spinet, options):
    x = np.random.default_rng(0).normal(size=1000)
    table = write_table(spinet, "t.csv", flat=[14.62] * 1000, tiny=1e-12 * x, y=np.where(x > 0, "up", "down"))
    train(spinet, table, *options)
    assert evaluate(spinet, table)["accuracy"] > 0.97


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_divergence_stops_at_once_and_saves_nothing(spinet, optimizer):
    older = spinet.write("m.spinet", "older")
    options = [*PLAIN, "--optimizer", optimizer, "--learning-rate", 10]
    message = spinet.refusal("train", line(spinet, scale=1e6), "--target", "y", *options, "-o", older)
    assert "diverged in epoch 1" in message
    assert "--learning-rate" in message
    assert older.read_text() == "older"


def test_tiny_and_lopsided_tables_train(spinet):
    two = write_table(spinet, "two.csv", x=[0, 1], y=["a", "b"])
    train(spinet, two)
    assert [row["prediction"] for row in predict(spinet, two)] == ["a", "b"]

    x = [*np.linspace(0, 1, 19), 9.5]
    answers = []
    for labels in (["a"] * 19 + ["b"], [0] * 19 + [1]):
        table = write_table(spinet, "lone.csv", x=x, y=labels)
        train(spinet, table)
        rows = predict(spinet, table, "--proba")
        assert rows[-1]["prediction"] == str(labels[-1])
        answers.append([list(row.values())[1:] for row in rows])
    assert answers[0] == answers[1]


def test_one_class_is_refused_and_an_empty_target_skipped(spinet):
    assert "one class" in spinet.refusal("train", spinet.write("t.csv", "x,y\n1,a\n2,a\n"), "--target", "y", "-o", "m")
    table = spinet.write("t.csv", "x,y\n1,a\n2,\n3,b\n4,b\n")
    done = spinet("train", table, "--target", "y", *PLAIN, "--json", "-o", "m")
    assert json.loads(done.stdout)["rows"] == 3
    assert "1 row" in done.stderr


def test_outputs_never_replace_inputs_and_a_full_disk_is_an_error(spinet):
    table = blobs(spinet, rows=1001)
    spinet.write(table.name, text := table.read_text().rstrip())
    assert "also an input" in spinet.refusal("train", table, "--target", "y", "-o", f"./{table.name}")
    train(spinet, table, "--epochs", 1)
    assert "also an input" in spinet.refusal("predict", "m.spinet", table, "-o", table)
    assert table.read_text() == text
    assert len(predict(spinet, table)) == 1001
    assert "No space" in spinet("predict", "m.spinet", table, "-o", "/dev/full", status=1).stderr


def test_labels_that_look_like_formulas_stay_text(spinet):
    table = blobs(spinet, labels=("=1+1", "-", "-1"))
    train(spinet, table)
    assert [row["prediction"] for row in predict(spinet, table)[:3]] == ["'=1+1", "-", "-1"]


def test_ctrl_c_keeps_the_best_model_beside_an_older_file(spinet):
    table, older = blobs(spinet), spinet.write("m.spinet", "older")
    command = [spinet.path, "train", table, "--target", "y", *PLAIN, "--epochs", "100000000", "-o", older]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(text for text in process.stderr if text.startswith("epoch"))
        process.send_signal(signal.SIGINT)
        assert "m.interrupted.spinet" in process.communicate()[1]
    assert older.read_text() == "older"
    assert spinet.json("info", "m.interrupted.spinet")["interrupted"]


def test_a_terminal_gets_a_bar_and_a_pipe_gets_lines(spinet):
    arguments = ["train", blobs(spinet), "--target", "y", *PLAIN, "--epochs", "3", "-o", spinet.folder / "m"]
    assert "\nepoch 3/3  loss" in spinet(*arguments).stderr
    assert spinet(*arguments, "--quiet").stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([spinet.path, *arguments], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    shown = os.read(screen, 1 << 16).decode()
    assert "\r[####################] epoch 3/3  loss" in shown
    assert "0:00 left" in shown


def test_info_describes_the_model(spinet):
    train(spinet, blobs(spinet), *PLAIN, "--hidden", "7,5")
    info = spinet.json("info", "m.spinet")
    assert info["labels"] == ["cat", "dog", "eel"]
    assert info["tensors"]["net0.layer1.weight"] == [7, 5]
    assert "7,5" in spinet("info", "m.spinet").stdout


def test_the_delta_rule_learns_from_far_more_columns_than_rows(spinet):
    random = np.random.default_rng(0)
    y = np.arange(140) % 2
    x = random.normal(size=(140, 5000)) + 0.3 * y[:, None] * random.normal(size=5000)
    for name, part in {"train": slice(40), "test": slice(40, None)}.items():
        np.save(spinet.folder / name, x[part])
        np.save(spinet.folder / f"{name}-y", y[part])
    files = ["train.npy", "--labels", "train-y.npy", "--test", "test.npy", "--test-labels", "test-y.npy"]
    assert spinet.json("train", *files, "--model", "delta", "-o", "m")["test"]["accuracy"] > 0.97


@pytest.mark.parametrize("recipe", ["plain", "auto"])
@pytest.mark.parametrize(("first", "then"), [("rprop", None), ("adam", "rprop"), ("rprop", "adam")])
def test_resuming_with_or_without_rprop_takes_a_fresh_runs_batch(spinet, recipe, first, then):
    spinet.write("d.csv", "x,y\n" + "".join(f"{i},{i % 7 > 3}\n" for i in range(200)))
    fresh = ["train", "d.csv", "--target", "y", "--recipe", recipe, "--hidden", 4, "--ensemble", 1, "--optimizer"]
    spinet(*fresh, first, "--rows", 50, "-o", "m")
    resumed = spinet.json("train", "d.csv", "--resume", "m", *(["--optimizer", then] if then else []), "-o", "n")
    expected = spinet.json(*fresh, then or first, "-o", "o")
    for name in "batch-size", "epochs", "schedule":
        assert resumed["settings"][name] == expected["settings"][name]
