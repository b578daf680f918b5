"""Decisions about columns hold from the training file to later ones."""

import pytest

ROWS = [(f"{i % 7}.5", ["NA", "EU", "007"][i % 3], f"{1 + i % 28}/02/2021", "ab"[i % 7 > 3]) for i in range(60)]


def lines(rows):
    return "".join(",".join(row) + "\n" for row in rows)


def test_later_files_in_other_shapes_get_the_same_answers(spinet):
    spinet.write("d.csv", "x,region,day,y\n" + lines(ROWS))
    spinet("train", "d.csv", "--target", "y", "--model", "bayes", "-o", "m.spinet")
    expected = spinet("predict", "m.spinet", "d.csv", "--proba").stdout.splitlines()
    predict = ["predict", "m.spinet", "-", "--proba"]
    for text in lines(ROWS), lines(row[:3] for row in ROWS):
        assert spinet(*predict, "--header", "no", input=text).stdout.splitlines() == expected
    assert "--header no" in spinet(*predict, input=lines(ROWS), status=2).stderr
    shuffled = "Day ,extra,REGION,x\n" + lines((day, "1", region, x) for x, region, day, _ in ROWS)
    assert spinet(*predict, input=shuffled).stdout.splitlines() == expected
    for i in range(3):  # alone, "NA" looks missing, "007" like a number, and the date could be American
        alone = spinet(*predict, input="x,region,day\n" + lines([ROWS[i][:3]]))
        assert alone.stdout.splitlines()[1] == expected[1 + i]
    assert "'region'" in spinet.refusal("predict", "m.spinet", spinet.write("few.csv", "x,day\n1,1/2/2021\n"))


def test_a_headerless_file_may_lack_a_target_that_stood_first(spinet):
    spinet.write("d.csv", lines((y, x, region) for x, region, _, y in ROWS))
    spinet("train", "d.csv", "--target", 1, "--model", "bayes", "-o", "m.spinet")
    without = spinet("predict", "m.spinet", "-", input=lines(row[:2] for row in ROWS))
    assert without.stdout.split()[1:] == [row[3] for row in ROWS]


def test_a_slip_among_numbers_is_named_with_its_line(spinet):
    spinet.write("d.csv", "x,region,day,y\n" + lines([*ROWS[:9], ("12 kg", *ROWS[9][1:]), *ROWS[10:]]))
    message = spinet.refusal("train", "d.csv", "--target", "y", "-o", "m.spinet")
    assert "line 11" in message and "'12 kg'" in message


def test_adult_labels_with_a_full_stop(spinet, data):
    spinet("train", data / "tables/adult-train.csv.gz", "--target", 15, "--model", "bayes", "-o", "m.spinet")
    done = spinet("evaluate", "m.spinet", data / "tables/adult-test.csv.gz")
    assert "'<=50K.'" in done.stderr and "'<=50K'" in done.stderr
    assert spinet.json("evaluate", "m.spinet", data / "tables/adult-test.csv.gz")["accuracy"] > 0.82


@pytest.mark.parametrize("units", ["cm,kg,,", "-,-,,", "-,-,,$", "m2,1/s,-,%", "---,---,---,---"])
def test_a_row_of_units_is_left_out(spinet, units):
    header, body = "a,b,region,y\n", lines((x, str(i), region, f"{i}.25") for i, (x, region, *_) in enumerate(ROWS))
    results = []
    for text in header + body, f"{header}{units}\n{body}":
        spinet.write("d.csv", text)
        runs = [spinet("train", "d.csv", "--target", "y", "--model", "delta", "-o", "m")]
        runs += [spinet(command, "m", "d.csv") for command in ("predict", "evaluate")]
        results.append([(spinet.folder / "m").read_bytes(), runs[1].stdout, runs[2].stdout])
    assert results[0] == results[1]
    assert all("line 2 is left out as a row of units" in run.stderr for run in runs)


def test_a_first_row_that_may_be_data_is_never_left_out(spinet):
    header, body = "x,region,day,y\n", lines(ROWS)
    spinet("train", spinet.write("d.csv", header + body), "--target", "y", "--model", "bayes", "-o", "m")
    spinet.write("u.csv", f"{header}cm,name,,class\n{body}")
    for line in ("train", "u.csv", "--target", "y", "-o", "n"), ("predict", "m", "u.csv"), ("evaluate", "m", "u.csv"):
        assert "a row of units" in spinet.refusal(*line)
    for first, options in ("NA,,,", []), ("-,EU,,", []), ("lost,,,", ["--missing", "lost"]):
        answers = spinet("predict", "m", spinet.write("u.csv", f"{header}{first}\n{body}"), *options).stdout
        assert len(answers.splitlines()) == 2 + len(ROWS)


def test_a_mistyped_name_brings_the_nearest(spinet):
    spinet.write("d.csv", "weight (kg),region,day,y\n" + lines(ROWS))
    train = ["train", "d.csv", "--model", "bayes", "-o", "m", "--target"]
    assert "did you mean 'region'?" in spinet.refusal(*train, "Regoin")
    assert "did you mean 'weight (kg)'?" in spinet.refusal(*train, "y", "--ignore", "weight")
    assert "did you mean" not in spinet.refusal(*train, "price")
    spinet(*train, "y")
    message = spinet.refusal("predict", "m", "d.csv", "--keep", "days")
    assert "--keep" in message and "did you mean 'day'?" in message
