"""Training on many files, on more rows than the memory holds, from a checkpoint, and on several ranks."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

ROWS = 120_000
SMALL = ["--memory", "64M"]  # too small for ROWS
BRIEF = ["--epochs", 1, "--hidden", 16]


def made_up(rows, seed):
    """Sorted by class. Each class has shops of its own, and one row alone has the last class."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 6))
    colour = random.integers(3, size=rows)
    amount = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + 0.7 * colour + 0.3 * random.normal(size=rows)
    frame = pd.DataFrame(x.round(4), columns=list("abcdef"))
    frame["skewed"] = np.where(random.random(rows) < 0.05, np.nan, np.exp(amount + 2 * x[:, 3]).round(3))
    frame["colour"] = np.array(["red", "green", "blue"])[colour]
    frame["y"] = np.digitize(amount, [0, 0.7, 1.5])
    frame["shop"] = np.where(random.random(rows) < 0.1, frame["y"] * 1000 + 1000, 0) + random.integers(900, size=rows)
    frame["shop"] = "s" + frame["shop"].astype(str)
    frame["y"] = "class" + frame["y"].astype(str)
    frame["amount"] = amount.round(3)
    return frame.sort_values("y", kind="stable").reset_index(drop=True)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scale")
    frame = made_up(ROWS, 1)
    frame.loc[ROWS - 1, "y"] = "lone"
    frame.to_csv(folder / "sorted.csv", index=False)
    for i, (first, end) in enumerate([(0, 300), (300, 70_000), (70_000, ROWS)]):
        frame[first:end].to_csv(folder / f"shard-{i}.csv", index=False)
    for i in range(2):
        frame[i::2].to_csv(folder / f"dealt-{i}.csv", index=False)
    made_up(20_000, 2).to_csv(folder / "test.csv", index=False)
    return folder


def train(spinet, files, pattern, *options, target="y", output="m.spinet"):
    other = "amount" if target == "y" else "y"
    paths = sorted(files.glob(pattern))
    return spinet.json(
        "train", *paths, "--target", target, "--ignore", other, "--test", files / "test.csv", *options, "-o", output
    )


def assert_same_tensors(one, other, only=""):
    first, second = load_file(one), load_file(other)
    assert first.keys() == second.keys()
    for name in first:
        if name.startswith(only):
            np.testing.assert_allclose(first[name], second[name], rtol=1e-9, atol=1e-9, err_msg=name)


def test_many_files_that_fit_give_the_model_of_one(spinet, files):
    train(spinet, files, "sorted.csv", *BRIEF, output="one.spinet")
    assert not train(spinet, files, "shard-*", *BRIEF)["streamed"]
    assert (spinet.folder / "m.spinet").read_bytes() == (spinet.folder / "one.spinet").read_bytes()


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("y", "--epochs 3 --hidden 32"),
        ("amount", "--epochs 3 --hidden 32"),
        ("y", "--recipe plain --hidden 32 --epochs 3 --schedule linear --class-weight class0=2"),
        ("y", "--model perceptron --epochs 3"),
        ("amount", "--model delta --epochs 3"),
        ("y", "--epochs 2 --hidden 32 --split-by shop"),
        ("y", "--epochs 2 --hidden 32 --order-by f"),
    ],
)
def test_a_sorted_stream_trains_as_well_as_a_table(spinet, files, target, options):
    whole = train(spinet, files, "sorted.csv", *options.split(), target=target)
    streamed = train(spinet, files, "sorted.csv", *options.split(), *SMALL, target=target)
    assert streamed["streamed"] and not whole["streamed"]
    assert streamed["columns"] == whole["columns"] or "-by" in options
    assert streamed["rows"] == pytest.approx(whole["rows"], rel=0.01)
    figure = "error" if target == "y" else "rmse"
    assert streamed["test"][figure] < whole["test"][figure] + 0.015


@pytest.mark.parametrize("options", ["--optimizer rprop", "--optimizer sgd --batch-size 999999 --schedule bold-driver"])
def test_a_batch_of_all_rows_spans_the_windows(spinet, files, options):
    common = ["--recipe", "plain", "--hidden", 8, "--epochs", 4, "--ignore", "amount,shop,skewed", *options.split()]
    losses = []
    for memory in ("4G", "64M"):
        result = spinet.json("train", files / "sorted.csv", "--target", "y", *common, "--memory", memory, "-o", "m")
        losses.append([epoch["loss"] for epoch in result["history"]])
    assert result["streamed"]
    assert losses[1] == pytest.approx(losses[0], rel=2e-3)  # only the scaling, from a sample, differs


def test_the_encoders_do_not_depend_on_the_files(spinet, files):
    train(spinet, files, "sorted.csv", *BRIEF, *SMALL, output="one.spinet")
    train(spinet, files, "dealt-*", *BRIEF, *SMALL)
    assert_same_tensors(spinet.folder / "one.spinet", spinet.folder / "m.spinet", only="encoder")


def test_a_stream_gives_the_same_bytes_at_any_memory_and_thread_count(spinet, files):
    train(spinet, files, "sorted.csv", *BRIEF, *SMALL, "--threads", 1, output="one.spinet")
    assert train(spinet, files, "sorted.csv", *BRIEF, "--memory", "70M")["streamed"]
    assert (spinet.folder / "m.spinet").read_bytes() == (spinet.folder / "one.spinet").read_bytes()


def test_naive_bayes_is_the_same_from_a_table_a_stream_and_ranks(spinet, mpirun, files):
    train(spinet, files, "sorted.csv", "--model", "bayes", output="one.spinet")
    for runner, pattern in [(spinet, "dealt-*"), (mpirun(2), "shard-*"), (mpirun(4), "shard-*")]:
        assert train(runner, files, pattern, "--model", "bayes", *SMALL)["streamed"]
        assert_same_tensors(spinet.folder / "one.spinet", spinet.folder / "m.spinet")


def test_a_stream_of_text_from_a_pipe_has_the_whole_vocabulary_and_resumes(spinet):
    random = np.random.default_rng(1)
    words = random.zipf(1.3, size=(100_000, 12)) % 50_000
    lines = [f"{row[0] % 3},{' '.join(f'word{w}' for w in row)}\n" for row in words]
    spinet.write("all.csv", "y,text\n" + "".join(lines))
    options = ["--target", "y", "--model", "bayes"]
    spinet("train", "all.csv", *options, "-o", "one.spinet")
    done = spinet("train", "-", *options, *SMALL, "-o", "m.spinet", input="y,text\n" + "".join(lines))
    assert "streamed" in done.stderr
    assert_same_tensors(spinet.folder / "one.spinet", spinet.folder / "m.spinet")

    spinet.write("few.csv", "y,text\n" + "".join(line for line in lines[:500] if line[0] != "2"))
    spinet("train", "few.csv", *options, "-o", "few.spinet")
    spinet("train", "all.csv", "--resume", "few.spinet", "-o", "one.spinet")
    assert spinet.json("train", "all.csv", "--resume", "few.spinet", *SMALL, "-o", "m.spinet")["streamed"]
    assert_same_tensors(spinet.folder / "one.spinet", spinet.folder / "m.spinet")


def test_what_the_sample_misses_is_still_known(spinet):
    rows = 400_000
    frame = pd.DataFrame({"x": np.arange(rows) / 7, "flag": np.arange(rows) % 2, "quiet": 0, "y": np.arange(rows) % 3})
    frame.loc[123_456, ["flag", "quiet"]] = [2, 5]
    frame.to_csv(spinet.folder / "data.csv", index=False)
    result = spinet.json("train", "data.csv", "--target", "y", "--model", "bayes", *SMALL, "-o", "m")
    assert result["streamed"]
    assert [column["kind"] for column in result["columns"]] == ["target", "number", "number", "number"]

    frame["x"] = frame["x"].astype(str)
    frame.loc[345_678, "x"] = "12 kg"
    frame.to_csv(spinet.folder / "data.csv", index=False)
    message = spinet.refusal("train", "data.csv", "--target", "y", *SMALL, "-o", "m")
    assert "line 345680" in message and "12 kg" in message


@pytest.mark.parametrize("ranks", [1, 2])
def test_huge_values_that_the_sample_misses_still_set_the_scale(spinet, request, ranks):
    rows = np.arange(400_000)
    frame = pd.DataFrame({"x": rows / 7, "refund": 0, "claim": rows % 3})
    frame.loc[[1234, 300_001], ["refund", "claim"]] = [5_000_000, 70_000_000]
    frame[::2].to_csv(spinet.folder / "a.csv", index=False)
    frame[1::2].to_csv(spinet.folder / "b.csv", index=False)
    line = ["train", "a.csv", "b.csv", "--target", "claim", "--task", "regression", "--model", "delta", "--epochs", 2]
    runner = spinet if ranks == 1 else request.getfixturevalue("mpirun")(ranks)
    assert runner.json(*line, *SMALL, "-o", "m")["streamed"]
    stored = np.concatenate([tensor.ravel() for tensor in load_file(spinet.folder / "m").values()])
    for truth in (1 / frame["refund"].std(ddof=0), frame["claim"].std(ddof=0)):
        assert np.isclose(stored, truth, rtol=1e-9, atol=0).any()


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_sparse_column_that_the_sample_misses_is_an_input(spinet, request, ranks):
    spinet.write("a.svm", "".join(f"{i % 2} 1:{i} {2 + i % 300}:1\n" for i in range(400_000)))
    spinet.write("b.svm", "1 1:1 5000:1\n")
    runner = spinet if ranks == 1 else request.getfixturevalue("mpirun")(ranks)
    result = runner.json("train", "a.svm", "b.svm", "--model", "perceptron", "--epochs", 1, *SMALL, "-o", "m")
    assert result["streamed"] and result["columns"][-1]["detail"] == "5000 columns"


def test_codes_keep_their_zeros_in_a_file_where_all_look_like_numbers(spinet, mpirun):
    first = "".join(f"0000{i % 7},{'ab'[i % 2]}\n" for i in range(3000))
    second = "".join(f"{['00001', '00002', 'A1', 'B2', 'C3'][i % 5]},{'ab'[i % 2]}\n" for i in range(3000))
    for name, rows in [("a.csv", first), ("b.csv", second), ("all.csv", first + second)]:
        spinet.write(name, "zip,y\n" + rows)
    options = ["--target", "y", "--model", "bayes", "-o"]
    spinet("train", "all.csv", *options, "one.spinet")
    assert "--categories zip" in spinet("train", "-", "b.csv", *options, "m", input="zip,y\n" + first).stderr
    spinet("train", "a.csv", "b.csv", *options, "m")
    assert (spinet.folder / "m").read_bytes() == (spinet.folder / "one.spinet").read_bytes()
    mpirun(2)("train", "a.csv", "b.csv", *options, "m")
    assert_same_tensors(spinet.folder / "one.spinet", spinet.folder / "m")


@pytest.mark.parametrize("ranks", [1, 2])
def test_rprop_takes_one_step_an_epoch_in_every_fold_and_rank(spinet, request, files, ranks):
    runner = spinet if ranks == 1 else request.getfixturevalue("mpirun")(ranks)
    line = ["train", files / "test.csv", "--target", "y", "--split-by", "shop", "--validation-split", 0.2]
    line += ["--recipe", "plain", "--optimizer", "rprop", "--ensemble", 5, "--hidden", 4, "--epochs", 3]
    runner(*line, "--batch-size", 999_999, "-o", "one.spinet")
    runner(*line, "-o", "m.spinet")
    assert_same_tensors(spinet.folder / "one.spinet", spinet.folder / "m.spinet")


def test_long_runs_of_rows_without_a_target_or_a_weight_are_passed_over(spinet):
    rows = np.arange(600_000)
    frame = pd.DataFrame({"x": rows % 1009, "w": rows // 200_000 % 2, "y": np.where(rows % 1009 > 500, "a", "b")})
    frame.loc[400_000:, "y"] = ""
    frame.to_csv(spinet.folder / "data.csv", index=False)
    line = ["train", "data.csv", "--target", "y", "--weight", "w", "--model", "delta", "--epochs", 2, *SMALL]
    done = spinet(*line, "--test", "data.csv", "-o", "m", "--json")
    assert "streamed" in done.stderr and "skipped 200000 rows with no target" in done.stderr
    result = json.loads(done.stdout)
    assert result["rows"] == 200_000 and result["test"]["rows"] == 400_000 and result["test"]["accuracy"] > 0.99


def test_the_cache_has_no_name_and_a_bad_folder_is_named(spinet, files):
    (spinet.folder / "cache").mkdir()
    line = ["train", files / "sorted.csv", "--target", "y", *SMALL, "--hidden", 16, "--epochs", 1000, "-o", "m.spinet"]
    environment = os.environ | {"TMPDIR": str(spinet.folder / "cache")}
    with subprocess.Popen(spinet.line(*line), cwd=spinet.folder, stderr=subprocess.PIPE, env=environment) as process:
        assert any(b"epoch" in text for text in process.stderr)
        assert not list((spinet.folder / "cache").iterdir())
        process.send_signal(signal.SIGINT)
        assert b"best model so far" in process.stderr.read()
    assert "TMPDIR" in spinet(*line, status=1, env=os.environ | {"TMPDIR": "/no/such/folder"}).stderr


def test_memory_that_cannot_be_kept_to_is_refused(spinet, files):
    line = ["train", files / "sorted.csv", "-o", "m"]
    assert "64M" in spinet.refusal(*line, "--target", "y", "--memory", "1M")
    assert "--memory" in spinet.refusal(*line, "--target", "y", "--hidden", "3000,3000", *SMALL)
    assert "--memory" in spinet.refusal(*line, "--model", "rbm", *SMALL)


def kill_after_checkpoints(runner, line, checkpoint, count):
    """Each checkpoint is a new file under the same name."""
    with subprocess.Popen(runner.line(*line), cwd=runner.folder, stderr=subprocess.DEVNULL) as process:
        seen = set()
        while len(seen) < count:
            assert process.poll() is None, "the run ended before it was killed"
            if checkpoint.exists():
                seen.add(checkpoint.stat().st_mtime_ns)
            time.sleep(0.001)
        victims = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True).stdout.split()
        os.kill(int(victims[-1]) if victims else process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (1, "--epochs 6 --hidden 16 --seed 5"),
        (1, "--epochs 3 --hidden 16 --memory 64M"),
        (
            1,
            "--epochs 6 --recipe plain --hidden 8 --optimizer sgd --schedule bold-driver --batch-size 900 --memory 64M",
        ),
        (1, "--epochs 20 --model perceptron --memory 64M"),
        (1, "--epochs 20 --model delta --schedule plateau --patience 9"),
        (2, "--epochs 4 --hidden 16"),
    ],
)
def test_a_killed_run_resumes_to_the_same_model(spinet, request, files, ranks, options):
    runner = spinet if ranks == 1 else request.getfixturevalue("mpirun")(ranks)
    data = sorted(files.glob("shard-*"))
    line = ["train", *data, "--target", "y", "--ignore", "amount", *options.split(), "--quiet"]
    runner(*line, "-o", "whole.spinet")
    checkpoint = spinet.folder / "m.spinet.checkpoint"
    kill_after_checkpoints(runner, [*line, "--checkpoint-every", 0, "-o", "m.spinet"], checkpoint, 3)
    assert not (spinet.folder / "m.spinet").exists()
    assert spinet.json("evaluate", checkpoint, files / "test.csv")["rows"] == 20_000

    resume = ["--resume", checkpoint, "-o", "m.spinet"]
    assert "--epochs" in runner.refusal("train", *data, "--epochs", 99, *resume)
    assert "other rows" in runner.refusal("train", *data[1:], *resume)
    runner("train", *data, *resume)
    assert (spinet.folder / "m.spinet").read_bytes() == (spinet.folder / "whole.spinet").read_bytes()
    assert not checkpoint.exists()


def test_a_checkpoint_samples_the_validation_file_as_its_run_did(spinet, files):
    line = ["train", files / "test.csv", "--validation", files / "sorted.csv"]
    options = ["--target", "y", "--model", "delta", "--epochs", 40, *SMALL]
    assert "to save memory" in spinet(*line, *options, "-o", "whole.spinet").stderr
    checkpoint = spinet.folder / "m.spinet.checkpoint"
    kill_after_checkpoints(spinet, [*line, *options, "--checkpoint-every", 0, "-o", "m.spinet"], checkpoint, 2)
    spinet(*line, "--resume", checkpoint, "-o", "m.spinet")
    assert (spinet.folder / "m.spinet").read_bytes() == (spinet.folder / "whole.spinet").read_bytes()


@pytest.mark.parametrize(
    ("options", "noise"),
    [("--epochs 5 --hidden 32,32", 0.01), ("--model delta", 0.01), ("--model perceptron --epochs 40", 0.015)],
)
def test_ranks_with_unlike_shards_reach_the_accuracy_of_one_process(spinet, mpirun, files, options, noise):
    alone = train(spinet, files, "shard-*", *options.split())
    for count in (2, 4):
        shared = train(mpirun(count), files, "shard-*", *options.split())
        assert shared["ranks"] == count and shared["columns"] == alone["columns"]
        assert shared["test"]["accuracy"] == pytest.approx(alone["test"]["accuracy"], abs=noise)


def test_ranks_train_on_a_few_rows_and_a_bad_shard_ends_the_job(spinet, mpirun):
    spinet.write("a.csv", "x,y\n" + "".join(f"{i},low\n" for i in range(40)))
    spinet.write("b.csv", "x,y\n" + "".join(f"{i},high\n" for i in range(60, 99)))
    line = ["train", "a.csv", "b.csv", "--target", "y", "-o", "m.spinet"]
    assert mpirun(3).json(*line, "--test", "b.csv")["test"]["accuracy"] == 1
    before = (spinet.folder / "m.spinet").read_bytes()
    spinet.write("b.csv", "x,y\n1,high\n2,high\n3,high,4\n")
    assert "b.csv, line 4" in mpirun(2).refusal(*line)
    assert (spinet.folder / "m.spinet").read_bytes() == before


def test_a_stream_finds_rare_words_beside_yes_and_no(spinet):
    rows = np.arange(300_000)
    frame = pd.DataFrame({"x": rows / 7, "flag": np.where(rows % 2, "yes", "no"), "seldom": "no", "y": rows % 3})
    frame.loc[200_001, ["flag", "seldom"]] = ["maybe", "yes"]
    frame.to_csv(spinet.folder / "data.csv", index=False)
    line = ["train", "data.csv", "--target", "y", "--model", "bayes", "-o", "m"]
    whole, streamed = spinet.json(*line), spinet.json(*line, *SMALL)
    assert streamed["streamed"] and streamed["columns"] == whole["columns"]
    assert [column["kind"] for column in streamed["columns"][2:]] == ["category", "boolean"]


@pytest.mark.parametrize("model", ["bayes", "delta"])
def test_odd_cells_are_named_whichever_rank_reads_them(spinet, mpirun, model):
    for name in "ab":
        rows = "".join(f"{i},{i % 5},{i % 2}\n" for i in range(3000))
        spinet.write(f"{name}.csv", "a,b,y\n" + rows + ("inf,1,0\n" if name == "a" else "1,inf,0\n"))
    notices = mpirun(2)("train", "a.csv", "b.csv", "--target", "y", "--model", model, "-o", "m").stderr
    assert "(a.csv, line 3002)" in notices and "(b.csv, line 3002)" in notices


@pytest.mark.parametrize(("count", "euros"), [(100, 50), (300_000, 100_000), (300_000, 1)])
@pytest.mark.parametrize("pattern", ["all.csv", "part-*"])
def test_a_second_currency_matters_only_where_its_numbers_do(spinet, pattern, count, euros):
    rows = [f"{i / 8},{'$' if i < count - euros else '€'}{i % 97},{i % 2}\n" for i in range(count)]
    for name, part in ("all.csv", rows), ("part-1", rows[:-euros]), ("part-2", rows[-euros:]):
        spinet.write(name, "x,price,y\n" + "".join(part))
    files = sorted(spinet.folder.glob(pattern))
    line = ["train", *files, "--target", "y", "--model", "bayes", *SMALL, "-o", "m"]
    message = spinet.refusal(*line)
    assert "column 'price' has amounts in" in message and "€" in message and "$" in message
    assert spinet.json(*line, "--numbers", "price")["columns"][2]["detail"].startswith("0 to 96")
    assert spinet.json(*line, "--ignore", "price")["streamed"] == (count > 100)
    assert spinet.json("train", *files, "--resume", "m", *SMALL, "-o", "n")["rows"] == 2 * count
