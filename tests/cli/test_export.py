import datetime
import re
import subprocess

import numpy as np
import pytest
from exported import (
    C99,
    CORTEX_M4,
    STRICT,
    assert_same_csv,
    assert_same_outputs,
    build_program,
    csv_text,
    feed_for,
    open_session,
    rows_in,
    run,
)

WORDS = ["Good", "bad", "naïve", "ÉCOLE", "Straße", "fine_2", "awful", "so", "Привет", "a"]
SMALL_NET = ["--hidden", "18,7", "--epochs", 8]


def mixed_rows(count, seed):
    """Every kind of column, with gaps. The Unix time's signal is far below a float's precision."""
    random = np.random.default_rng(seed)
    rows = [["size", "unix", "when", "colour", "class", "bit", "level", "review", "kind", "pass", "y", "z"]]
    for _ in range(count):
        size, second, day = random.lognormal(), random.uniform(0, 50), random.uniform(0, 1500)
        colour, flag, bit, level = random.integers([4, 2, 2, 5])
        words = random.choice(WORDS, random.integers(0, 9))
        y = np.log(size) + second / 20 + np.sin(day) + colour / 2 + flag - bit + ("bad" in words)
        when = datetime.datetime(2019, 1, 1) + datetime.timedelta(seconds=round(day * 86400))
        cells = [size, 1.7e9 + second, when.isoformat(), ["red", "dark, blue", "grün", "7"][colour]]
        cells += [["No", "Yes"][flag], bit, level, ", ".join(words) + "!"]
        cells = ["" if random.random() < 0.05 else str(cell) for cell in cells]
        rows.append(
            [*cells, ["low", "mid", "high"][int(y > 1.5) + int(y > 3)], ["no", "yes"][int(y > 2)], y, 1e4 + y * y]
        )
    return rows


NEW_ROWS = [
    *mixed_rows(200, 1),
    ["", "", "", "", "", "", "", "", "", "", 0, 0],
    ["1e30", "NA", "1969-12-28", "violet", "maybe", "2", "1.5", "unheard of", "", "", 0, 0],
    ["inf", "0", "2100-02-28T23:59:59", "N/A", "TRUE", "1", "-1", "x" * 99 + " good GOOD strasse", "", "", 0, 0],
]


def train_mixed(spinet, target, *options):
    spinet.write("train.csv", csv_text(mixed_rows(400, 0)))
    spinet.write("new.csv", csv_text(NEW_ROWS))
    others = ",".join({"kind", "pass", "y", "z"} - set(target.split(",")))
    spinet("train", "train.csv", "--target", target, "--ignore", others, "--text", "review", *options, "-o", "m.spinet")


def predicted(spinet, path="new.csv", proba=True):
    return rows_in(spinet("predict", "m.spinet", path, *["--proba"] * proba).stdout)


def assert_both_forms_agree(spinet, rows, proba=True):
    spinet.write("new.csv", csv_text(rows))
    expected = predicted(spinet, proba=proba)
    assert_same_csv(run(build_program(spinet), spinet.folder / "new.csv", *["--proba"] * proba).stdout, expected)
    session = open_session(spinet)
    assert_same_outputs(session.run(None, feed_for(session, rows)), expected)
    return session


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("kind", SMALL_NET),
        ("y,z", [*SMALL_NET, "--activation", "relu", "--word-pairs"]),
        ("pass", [*SMALL_NET, "--activation", "tanh", "--loss", "mse"]),
        ("pass", ["--model", "bayes", "--word-pairs"]),
        (
            "kind",
            ["--model", "bayes", "--distribution", "size=binned,unix=gaussian,level=categorical,review=complement"],
        ),
        ("kind", ["--model", "bayes", "--distribution", "review=bernoulli,size=bernoulli", "--smoothing", 0]),
        ("pass", ["--model", "perceptron"]),
        ("kind", ["--model", "delta"]),
        ("pass", ["--model", "delta", "--activation", "identity"]),
        ("y", ["--model", "delta"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "_".join(map(str, value))[-40:],
)
def test_both_forms_give_the_answers_of_predict(spinet, target, options):
    train_mixed(spinet, target, *options)
    proba = target in ("kind", "pass")
    rows = NEW_ROWS if "bayes" in options or options[0] == "--hidden" else [row for row in NEW_ROWS if row[1] != "0"]
    session = assert_both_forms_agree(spinet, rows, proba)
    assert session.get_outputs()[-1].shape == ["N", {"kind": 3, "y": 1}.get(target, 2)]


@pytest.mark.parametrize("options", [SMALL_NET, ["--model", "bayes"], ["--model", "perceptron"]], ids=lambda o: o[1])
def test_the_c_suits_every_compiler_and_the_stated_footprint(spinet, options):
    train_mixed(spinet, "kind", *options)
    checked = ["clang", "-O1", "-ffast-math", *C99]
    for compiler in (
        checked,
        ["g++", "-O2", "-x", "c++", *STRICT],
        ["gcc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *C99],
    ):
        if options is SMALL_NET or compiler is checked:
            program = build_program(spinet, compiler=compiler)
            assert_same_csv(run(program, "--proba", input=csv_text(NEW_ROWS[:-2])).stdout, predicted(spinet)[:-2])
    run("clang++", "-fsyntax-only", "-x", "c++", *STRICT, spinet.folder / "m.h")

    spinet("export", "m.spinet", "-o", "m.h")
    spinet.write(
        "use.c",
        """#include "m.h"
int use(m_row *row, const char *text, m_entry *room, float *out) {
  return m_count_words(&m_vocabulary_of_review, text, room, 9, &row->review) + m_labels[m_predict(row, out)][0];
}
""",
    )
    run(*CORTEX_M4, *C99, "-fstack-usage", "-c", "use.c", cwd=spinet.folder)
    flash, data, zeros = map(int, run("arm-none-eabi-size", spinet.folder / "use.o").stdout.split()[6:9])
    stack = max(int(line.split("\t")[1]) for line in (spinet.folder / "use.su").read_text().splitlines())
    stated = spinet.json("info", "m.spinet")["c"]
    assert data == zeros == 0
    assert 0.8 * stated["flash_bytes"] < flash <= stated["flash_bytes"]
    assert stack <= stated["stack_bytes"] < stack + 600
    assert not re.search("alloc|free|printf|strtod", run("arm-none-eabi-nm", "-u", spinet.folder / "use.o").stdout)


def test_the_program_keeps_the_currency(spinet):
    spinet.write("train.csv", "x,y\n" + "".join(f"€{i}.50,{2 * i}.25\n" for i in range(30)))
    spinet("train", "train.csv", "--target", "y", "--model", "delta", "-o", "m.spinet")
    program = build_program(spinet)
    new = spinet.write("new.csv", "x\n€3\n4\n")
    assert_same_csv(run(program, new).stdout, predicted(spinet, proba=False))
    assert "currency" in subprocess.run(program, input="x\n$3\n", capture_output=True, text=True).stderr


def test_the_program_takes_no_decimal_point_for_a_thousands_mark(spinet):
    spinet.write(
        "train.csv", "a;b;y\n" + "".join(f"{1 + i % 9}.{100 + 7 * i},5;{i % 5},25;{i % 9},5\n" for i in range(60))
    )
    spinet("train", "train.csv", "--target", "y", "--model", "delta", "-o", "m.spinet")
    program = build_program(spinet)
    expected = predicted(spinet, spinet.write("new.csv", "a,b\n1500.125,0.125\n7000,2\n"), proba=False)
    for text in (
        "a,b\n1500.125,0.125\n7000,2.000\n",
        "a;b\n1500.125;0.125\n7000;2\n",
        "a;b\n1.500,125;0,125\n7.000;2\n",
    ):
        assert_same_csv(run(program, input=text).stdout, expected)


def test_an_all_numeric_table_is_one_matrix_in_file_order(spinet):
    random = np.random.default_rng(0)
    rows = [
        [x, 5, int(x > 0.8), -999 if w > 0.9 else 1e-12 * w, "ab"[int(x + w > 1)]] for x, w in random.random((200, 2))
    ]
    rows = [["x", "constant", "bit", "tiny", "y"], *[list(map(str, row)) for row in rows]]
    spinet.write("train.csv", csv_text(rows))
    spinet("train", "train.csv", "--target", "y", "--missing=-999", *SMALL_NET, "-o", "m.spinet")
    session = assert_both_forms_agree(spinet, rows)
    assert [(node.name, node.shape) for node in session.get_inputs()] == [("input", ["N", 4])]


@pytest.mark.parametrize("model", ["mlp", "bayes"])
@pytest.mark.parametrize("form", ["idx", "libsvm", "npy"])
def test_values_without_names(spinet, model, form):
    random = np.random.default_rng(0)
    x = (random.integers(1, 255, (120, 30)) * (random.random((120, 30)) < 0.3)).astype(np.uint8)
    y = x[:, :3].argmax(1).astype(np.uint8)
    spinet.write("y", bytes([0, 0, 8, 1, 0, 0, 0, 120]) + y.tobytes())
    spinet.write("x.idx", bytes([0, 0, 8, 3]) + np.array([120, 5, 6], ">u4").tobytes() + x.tobytes())
    np.save(spinet.folder / "x.npy", x.astype(np.float32))
    lines = [
        f"{label} " + " ".join(f"{i + 1}:{row[i]}" for i in row.nonzero()[0]) for row, label in zip(x, y, strict=True)
    ]
    spinet.write("x.libsvm", "\n".join(lines))
    labels = [] if form == "libsvm" else ["--labels", "y"]
    spinet("train", f"x.{form}", *labels, "--model", model, *SMALL_NET * (model == "mlp"), "-o", "m.spinet")
    expected = predicted(spinet, f"x.{form}")
    program = build_program(spinet)
    headers = [[], [range(1, 31)]]
    if form != "npy":  # so narrow an array has become columns that are named 1, 2 and so on
        headers += [[range(30)], [[f"p{i}" for i in range(30)]]]
    for header in headers:
        assert_same_csv(run(program, "--proba", input=csv_text([*header, *x.tolist()])).stdout, expected)
    assert_same_outputs(
        open_session(spinet).run(None, {"input": x.astype(float if form == "npy" else np.float32)}), expected
    )


@pytest.mark.parametrize("options", [SMALL_NET, ["--model", "bayes"], ["--model", "delta"]], ids=lambda o: o[1])
def test_sparse_values_follow_the_named_columns(spinet, options):
    random = np.random.default_rng(0)
    x = (random.integers(1, 9, (90, 1001)) * (random.random((90, 1001)) < 0.05)).astype(np.float32)
    colours, sizes = random.choice(["red", "blue"], 90), random.normal(size=90).round(2)
    text = "".join(f"@attribute w{i} real\n" for i in range(1001))
    text += "@attribute y {a,b}\n@attribute colour {red,blue}\n@attribute size real\n@data\n"
    for row, colour, size in zip(x, colours, sizes, strict=True):
        entries = "".join(f"{i} {row[i]:g}, " for i in row.nonzero()[0])
        text += f"{{{entries}1001 {'ab'[int(size > (colour == 'red'))]}, 1002 {colour}, 1003 {size}}}\n"
    spinet.write("x.arff", text)
    spinet("train", "x.arff", "--target", "y", *options, "-o", "m.spinet")
    feed = {"input": x, "colour": colours.astype(object)[:, None], "size": sizes[:, None]}
    assert_same_outputs(open_session(spinet).run(None, feed), predicted(spinet, "x.arff"))


def test_int8_is_a_quarter_of_the_size_and_reports_its_true_loss(spinet):
    train_mixed(spinet, "kind", "--hidden", "160,160", "--ensemble", 2, "--epochs", 6)
    spinet.write("test.csv", csv_text(rows := mixed_rows(300, 2)))
    full = spinet.json("export", "m.spinet", "-o", "m.onnx")
    small = spinet.json("export", "m.spinet", "-o", "m.onnx", "--quantize", "int8", "--test", "test.csv")
    assert small["bytes"] < full["bytes"] / 3
    info = spinet.json("info", "m.spinet")
    assert info["c_int8"]["flash_bytes"] < info["c"]["flash_bytes"] / 3

    answers = rows_in(run(build_program(spinet, "--quantize", "int8"), "--proba", input=csv_text(rows)).stdout)
    session = open_session(spinet, "--quantize", "int8")
    assert_same_outputs(session.run(None, feed_for(session, rows)), answers)
    truth = [row[8] for row in rows[1:]]
    given = [float(row[answers[0].index(f"p_{label}")]) for row, label in zip(answers[1:], truth, strict=True)]
    assert small["test"]["int8"]["log_loss"] == pytest.approx(-np.log(given).mean(), abs=1e-6)
    assert small["test"]["int8"]["log_loss"] != small["test"]["float"]["log_loss"]
    assert abs(small["test"]["accuracy_lost"]) < 0.02


def test_hostile_names_stay_text(spinet):
    names = ["*/ #error", 'a"b\\', "<script>", "??/", "int", "EOF", "eof", "label", "$name @", "9é", "y"]
    values = ['*/"', "/*\\", "??/x", "%s%n", "two\nlines", "é1"]
    rows = [names, *[[values[(i * (c + 1) // 2) % 6] for c in range(10)] + [values[i % 6]] for i in range(60)]]
    spinet.write("train.csv", csv_text(rows))
    spinet("train", "train.csv", "--target", "y", "--model", "bayes", "-o", "m.spinet")
    session = assert_both_forms_agree(spinet, rows)
    assert [node.name for node in session.get_inputs()] == names[:-1]


def test_two_models_share_a_program_and_a_tiny_weight_survives(spinet):
    spinet.write("a.csv", "x,y\n" + "".join(f"{x},{3e-7 * x}\n" for x in range(50)))
    spinet.write("b.csv", "x,c,y\n1,u,low\n2,u,low\n8,v,high\n9,v,high\n")
    spinet("train", "a.csv", "--target", "y", "--model", "delta", "-o", "a.spinet")
    spinet("train", "b.csv", "--target", "y", "--model", "bayes", "-o", "b.spinet")
    spinet("export", "a.spinet", "--name", "Slope", "-o", "a.h")
    spinet("export", "b.spinet", "-o", "my-level.h")
    spinet.write(
        "both.c",
        """#include <stdio.h>
#include "a.h"
#include "my-level.h"
#include "a.h"
int main(void) {
  double x[SLOPE_INPUTS] = {10}, y[SLOPE_OUTPUTS];
  my_level_row row = {8.5, NULL};
  float p[MY_LEVEL_OUTPUTS];
  Slope_predict(x, y);
  printf("%g %s", y[0], my_level_labels[my_level_predict(&row, p)]);
}
""",
    )
    run("gcc", *C99, "both.c", "-lm", "-o", "both", cwd=spinet.folder)
    value, label = run(spinet.folder / "both").stdout.split()
    assert (float(value), label) == (pytest.approx(3e-6, rel=0.01), "high")


def test_the_program_reads_files_as_people_save_them(spinet):
    days = [datetime.date(2023, 1, 1) + datetime.timedelta(7 * i + i % 5) for i in range(90)]
    lines = [f"{day:%d/%m/%Y};{i % 7},5;{i % 3};{i + day.weekday()}\n" for i, day in enumerate(days)]
    spinet.write("train.csv", "day;price;zone;y\n" + "".join(lines))
    spinet("train", "train.csv", "--target", "y", "--categories", "zone", "--model", "delta", "-o", "m.spinet")
    program = build_program(spinet)
    dates = [
        "02/03/2024",
        "02.03.24 1:30 PM",
        "2024-02-29T10:00:00+02:00",
        "Mon, 4th March 2024",
        "Mar 5, 1999",
        "20240331",
    ]
    lines = [f'1.0; {date} ;"{i},25";x\r\n' for i, date in enumerate([*dates, "2024-03", "Aug 2020", "NA"])]
    spinet.write("new.csv", "\ufeffZone;day;price;extra\r\n\r\n" + "".join(lines) + ";;;\r\n2;;12%;")
    assert_same_csv(run(program, spinet.folder / "new.csv").stdout, predicted(spinet, proba=False))
    unseen = run(program, input="day\tprice\tzone\r\t1\tnorth\r\t2\tnorth\r")
    assert len(rows_in(unseen.stdout)) == 3 and unseen.stderr.count("north") == 1
    for text, cause in [
        ("day,price\n", "lacks the column zone"),
        ("day,price,zone\n31/02/2024,1,1", "line 2: expected a date"),
        ("day,price,zone\n\n,12 kg,1", "line 3: expected a number"),
        ("day,price,zone\n,1\n", "fewer cells"),
    ]:
        assert cause in run(program, input=text, status=2).stderr


def test_the_program_reads_files_without_a_header(spinet):
    rows = [["ab"[i % 2], i % 2 + i / 50, "uvw"[i % 3]] for i in range(40)]
    spinet.write("train.csv", csv_text(rows))
    spinet("train", "train.csv", "--target", 1, "--model", "bayes", "-o", "m.spinet")
    program = build_program(spinet)
    for text in (csv_text(rows), csv_text(row[1:] for row in rows)):
        assert_same_csv(run(program, "--proba", input=text).stdout, predicted(spinet, "train.csv"))


def test_the_program_answers_for_an_empty_line_of_a_lone_column(spinet):
    spinet.write("a.csv", "x,y\n1,a\n2,a\n8,b\n9,b\n")
    spinet("train", "a.csv", "--target", "y", "--model", "bayes", "-o", "m.spinet")
    spinet.write("new.csv", "x\n1\n\n9\n\n")
    assert_same_csv(run(build_program(spinet), "--proba", spinet.folder / "new.csv").stdout, predicted(spinet))


def test_categories_in_single_quotes(spinet):
    text = '"c","x","y"\n' + "".join(f"'{['a b', 'c'][i % 2]}',{i % 7},{'uv'[i % 2]}\n" for i in range(30))
    spinet.write("a.csv", text)
    spinet("train", "a.csv", "--target", "y", "--model", "bayes", "-o", "m.spinet")
    assert_both_forms_agree(spinet, rows_in(text))


def test_categories_in_another_letter_case(spinet):
    def table(cities, codes):
        return [["city", "code", "y"], *([cities[i % 3], codes[i % 2], "uv"[i % 3 == 0]] for i in range(15))]

    spinet.write("a.csv", csv_text(table(["New York", "málaga", "ROME"], ["ab", "Ab"])))
    spinet("train", "a.csv", "--target", "y", "--model", "bayes", "-o", "m.spinet")
    spinet.write("clean.csv", csv_text(table(["New York", "málaga", "ROME"], ["ab", "unseen"])))
    typed = table(["new york", "MÁLAGA", "Rome"], ["ab", "AB"])
    spinet.write("typed.csv", csv_text(typed))
    assert predicted(spinet, "typed.csv") == predicted(spinet, "clean.csv")
    assert_both_forms_agree(spinet, typed)


def test_refusals(spinet):
    spinet.write("a.csv", "x,y\n1,a\n2,a\n8,b\n9,b\n")
    spinet("train", "a.csv", "--target", "y", "--model", "bayes", "-o", "m.spinet")
    assert "--to c or --to onnx" in spinet.refusal("export", "m.spinet", "-o", "m.txt")
    assert "--name" in spinet.refusal("export", "m.spinet", "-o", "m.h", "--name", "a-b")
    assert "--main" in spinet.refusal("export", "m.spinet", "-o", "m.onnx", "--main")
    assert "bayes" in spinet.refusal("export", "m.spinet", "-o", "m.h", "--quantize", "int8")
    assert spinet.refusal("export", "m.spinet", "--to", "c", "-o", "m.spinet")
    assert sorted(path.name for path in spinet.folder.iterdir()) == ["a.csv", "m.spinet"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tables/telco-churn.csv", ["--target", "Churn", "--epochs", 2]),
        ("tables/penguins_raw.csv", ["--target", "Species", "--model", "bayes"]),
        ("text/SMSSpamCollection", ["--target", 1, "--model", "bayes", "--word-pairs"]),
    ],
)
def test_the_program_on_public_files(spinet, data, name, options):
    spinet("train", data / name, *options, "-o", "m.spinet")
    assert_same_csv(run(build_program(spinet), "--proba", data / name).stdout, predicted(spinet, data / name))
