"""predict and evaluate on many files, on files of many batches, and on pipes that stay open."""

import csv
import gzip
import io
import json
import random
import select
import subprocess

import pytest
from sklearn.metrics import roc_auc_score

SMALL = ("--memory", "32M")  # batches of some 20,000 of the rows below
HEADER = "id,x,colour,y\n"


def rows(count, seed=0, classes="ab"):
    chance = random.Random(seed)
    for i in range(count):
        label = chance.randrange(len(classes))
        yield f"r{i:06},{chance.gauss(label, 1):.3f},{chance.choice(['red', 'blue'])},{classes[label]}\n"


def train(spinet, *options, classes="ab"):
    spinet.write("train.csv", HEADER + "".join(rows(1000, classes=classes)))
    spinet("train", "train.csv", "--target", "y", "--model", "bayes", "--ignore", "id", "-o", "m", *options)


class Coprocess:
    """`spinet predict` behind two pipes."""

    def __init__(self, spinet, *options):
        command = [spinet.path, "predict", "m", "-", "--quiet", *options]
        self.process = subprocess.Popen(
            command, cwd=spinet.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def ask(self, text, lines=1):
        self.process.stdin.write(text.encode())
        answer = b""
        while answer.count(b"\n") < lines:
            assert select.select([self.process.stdout], [], [], 30)[0], "no answer"
            byte = self.process.stdout.read(1)
            assert byte, "it has ended"
            answer += byte
        return answer.decode()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        rest = self.process.communicate(timeout=30)[0]
        assert error[0] or (rest, self.process.returncode) == (b"", 0)


@pytest.mark.parametrize("options", [(), ("--proba", "--keep", "1,x", "--explain"), ("--json", "--keep", "id")])
def test_shards_batches_and_a_pipe_give_the_same_answers(spinet, options):
    train(spinet)
    lines = list(rows(60_000, seed=1))
    spinet.write("all.csv", HEADER + "".join(lines))
    spinet.write("a.csv", HEADER + "".join(lines[:30_000]))
    spinet.write("empty.csv", HEADER)
    spinet.write("piece.gz", gzip.compress("".join(lines[30_000:59_000]).encode(), 1))
    turned = (line.strip().split(",") for line in lines[59_000:])
    spinet.write("turned.tsv", "colour\tx\tid\n" + "".join(f"{c}\t{x}\t{i}\n" for i, x, c, _ in turned))
    whole = spinet("predict", "m", "all.csv", *options).stdout
    if "--json" in options:
        assert [row["id"] for row in json.loads(whole)["predictions"]] == [line[:7] for line in lines]
        assert whole == json.dumps(json.loads(whole), indent=2) + "\n"
    else:
        assert whole.count("\n") == 60_001
    assert spinet("predict", "m", "all.csv", *options, *SMALL).stdout == whole
    assert spinet("predict", "m", "a.csv", "empty.csv", "piece.gz", "turned.tsv", *options).stdout == whole
    assert spinet("predict", "m", "-", *options, input=HEADER + "".join(lines)).stdout == whole


def test_a_sorted_file_is_judged_whole_and_its_notices_come_once(spinet):
    train(spinet)
    lines = ["r,0,green,new\n"] * 50_000 + ["r,0,red,\n"] * 50_000 + sorted(rows(2000), key=lambda row: row[-2])
    spinet.write("sorted.csv", HEADER + "".join(lines))
    whole, small = (spinet("evaluate", "m", "sorted.csv", "--json", *options) for options in [(), SMALL])
    assert (small.stdout, small.stderr) == (whole.stdout, whole.stderr)
    assert json.loads(small.stdout)["rows"] == 52_000
    for notice in ["50000 cells with a value unseen", "50000 rows with a label", "skipped 50000 rows"]:
        assert small.stderr.count(notice) == 1
    assert "have none of the model's labels" in spinet.refusal(
        "evaluate", "m", spinet.write("1.csv", HEADER + lines[0]), spinet.write("2.csv", HEADER + lines[0])
    )


def test_two_spellings_of_a_label_are_refused_in_different_batches(spinet):
    train(spinet)
    spinet.write("both.csv", HEADER + "r,0,red,a.\n" + "r,0,red,b\n" * 50_000 + "r,0,red,a\n")
    assert "line 2: the label 'a.' is new" in spinet.refusal("evaluate", "m", "both.csv", *SMALL)


def test_auc_from_histograms_is_within_its_bound(spinet):
    classes = [f"c{k}" for k in range(100)]
    train(spinet, classes=classes)
    spinet.write("test.csv", HEADER + "".join(rows(25_000, seed=2, classes=classes)))
    exact, binned = spinet.json("evaluate", "m", "test.csv"), spinet.json("evaluate", "m", "test.csv", *SMALL)
    bound = float(binned.pop("method").split("off by ")[1].split()[0])
    assert abs(exact.pop("auc") - binned.pop("auc")) <= bound < 1e-2
    assert binned == exact


def test_exact_auc_is_scikit_learns(spinet):
    train(spinet)
    spinet.write("test.csv", HEADER + "".join(rows(50_000, seed=3)))
    answers = list(csv.DictReader(io.StringIO(spinet("predict", "m", "test.csv", "--proba", "--keep", "y").stdout)))
    truth = roc_auc_score([row["y"] == "b" for row in answers], [float(row["p_b"]) for row in answers])
    assert spinet.json("evaluate", "m", "test.csv", *SMALL)["auc"] == pytest.approx(truth, abs=1e-12)


@pytest.mark.parametrize("model", [("--target", "x", "--model", "delta"), ("--model", "rbm", "--epochs", "1")])
def test_shards_are_measured_as_one_file(spinet, model):
    lines = list(rows(600))
    spinet.write("all.csv", HEADER + "".join(lines))
    spinet("train", "all.csv", "--ignore", "id", "--hidden" if "rbm" in model else "--seed", 3, "-o", "m", *model)
    shards = [spinet.write(f"{i}.csv", HEADER + "".join(part)) for i, part in enumerate([lines[:50], lines[50:]])]
    whole, joined = spinet.json("evaluate", "m", "all.csv"), spinet.json("evaluate", "m", *shards)
    assert joined == (pytest.approx(whole) if "rbm" in model else whole)
    assert spinet("predict", "m", *shards).stdout == spinet("predict", "m", "all.csv").stdout


def test_errors_name_the_file_and_line_and_leave_no_output(spinet):
    train(spinet)
    spinet.write("out.csv", "older")
    spinet.write("bad.csv", HEADER + "".join(rows(50_000)) + "r,tall,red,a\n")
    assert "bad.csv, line 50002" in spinet.refusal("predict", "m", "train.csv", "bad.csv", "-o", "out.csv", *SMALL)
    assert (spinet.folder / "out.csv").read_text() == "older"
    spinet.write("narrow.csv", "x,y\n1,a\n")
    assert "narrow.csv lacks the column 'colour'" in spinet.refusal("evaluate", "m", "train.csv", "narrow.csv")
    assert "also an input" in spinet.refusal("predict", "m", "train.csv", "bad.csv", "-o", "bad.csv")
    assert spinet("predict", "m", "train.csv", "absent.csv", status=2).stdout == ""


def test_memory_sizes(spinet):
    train(spinet)
    for size in ["500m", "2G", "1.5GB", "512MiB", "40000 kb"]:
        spinet("evaluate", "m", "train.csv", "--memory", size)
    for size in ["lots", "0", "-1G", "1.2.3M", "5X", "G"]:
        assert "such as 500M" in spinet.refusal("evaluate", "m", "train.csv", f"--memory={size}")
    assert "give 32M or more" in spinet.refusal("predict", "m", "train.csv", "--memory", "500")


def test_a_coprocess_gets_each_answer_at_once(spinet):
    train(spinet)
    with Coprocess(spinet) as predict:
        assert predict.ask("x;colour\n-3;red\n", lines=2) == "prediction\na\n"
        assert predict.ask("4;blue\n-3,5;") == "b\n"
        assert predict.ask("red\r\n\n4;red\n", lines=2) == "a\nb\n"
    with Coprocess(spinet, "--header", "no", "--encoding", "latin1") as predict:
        assert predict.ask("r,4,red\n", lines=2) == "prediction\nb\n"
        assert predict.ask("r,-3,red\n") == "a\n"


@pytest.mark.parametrize(
    ("data", "target", "first", "second"),
    [("-1,a\n-2,a\n1,b\n2,b\n", "2", "-2\n", "2\n"), ("a 1:1\nb 2:1\n", "label", "1:1\n", "? 2:1\n")],
)
def test_a_coprocess_needs_no_header_where_training_had_none(spinet, data, target, first, second):
    spinet("train", spinet.write("data", data * 9), "--target", target, "--model", "bayes", "-o", "m")
    with Coprocess(spinet) as predict:
        assert predict.ask(first, lines=2) == "prediction\na\n"
        assert predict.ask(second) == "b\n"


def test_a_pipe_that_ends_in_totals_loses_them(spinet):
    train(spinet)
    done = spinet("predict", "m", "-", input=HEADER + "r,2,red,a\n" * 9 + "Total,18,,\n")
    assert done.stdout.count("\n") == 10
    assert "left out as a row of totals" in done.stderr


def test_very_many_classes_get_a_list_of_mistakes_for_a_matrix(spinet):
    spinet.write("d.csv", "x,y\n" + "".join(f"v{i % 1001},c{i % 1001}\n" for i in range(3003)))
    spinet("train", "d.csv", "--target", "y", "--model", "bayes", "-o", "m")
    spinet.write("t.csv", "x,y\nv1,c1\nv2,c1\nv7,c5\nv7,c5\n")
    found = spinet.json("evaluate", "m", "t.csv")
    assert "confusion" not in found
    assert found["mistakes"] == [{"truth": "c5", "answer": "c7", "rows": 2}, {"truth": "c1", "answer": "c2", "rows": 1}]
    assert {"label": "c1", "rows": 2, "precision": 1, "recall": 0.5} in found["classes"]
    assert ["c5", "c7", "2"] in [line.split() for line in spinet("evaluate", "m", "t.csv").stdout.splitlines()]
    spinet("report", "m", "t.csv", "-o", "r.html")
    assert "Commonest confusions" in (spinet.folder / "r.html").read_text()


@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_large_model_counts_against_the_memory(spinet, command):
    spinet.write("d.csv", "x,y\n1,a\n2,b\n3,a\n")
    spinet("train", "d.csv", "--target", "y", "--recipe", "plain", "--hidden", "1000,1000", "--epochs", 1, "-o", "m")
    size = spinet.refusal(command, "m", "d.csv", "--memory", "32M").split("give ")[1].split()[0]
    assert size == f"{25 + 4 * (spinet.folder / 'm').stat().st_size // 10**6}M"
    assert spinet(command, "m", "d.csv", "--memory", size).stdout == spinet(command, "m", "d.csv").stdout
