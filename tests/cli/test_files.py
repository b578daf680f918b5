"""Files as people save them, and their columns, from the command line."""

import bz2
import csv
import gzip
import io
import json
import struct
import unicodedata
import zlib

import numpy as np
import pytest

QUICK = ["--epochs", "1", "--threads", "1"]


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def train(spinet, table, *options, **how):
    """The report of a short training, with its notices under "notices"."""
    done = spinet("train", table, *options, *QUICK, "-o", "m.spinet", "--json", **how)
    return json.loads(done.stdout) | {"notices": done.stderr}


def train_on(spinet, text, *options):
    return train(spinet, spinet.write("t.csv", lines(text)), *options)


def refusal_of(spinet, content, *options):
    return spinet.refusal("train", spinet.write("t.csv", content), *options, "-o", "m.spinet")


def predict(spinet, table, *options, **how):
    return list(csv.DictReader(io.StringIO(spinet("predict", "m.spinet", table, *options, **how).stdout)))


def column(report, name):
    return next(entry for entry in report["columns"] if entry["name"] == name)


def customers(rows=40):
    return ["age,city,y"] + [f"{20 + i}.5,{['Oslo', 'Málaga', 'Graz'][i % 3]},{'ab'[i % 2]}" for i in range(rows)]


def answers(spinet, content):
    """What a model that is trained on this file says about it."""
    table = spinet.write("t.csv", content)
    train(spinet, table, "--target", "y")
    return predict(spinet, table, "--proba")


@pytest.mark.parametrize(
    ("text", "options", "rows", "guess"),
    [
        ("1,2,a / 3,4,b", ["--target", "3"], 2, "no header (--header)"),
        ("u,v,w / 1,2,a / 3,4,b", ["--target", "w"], 2, "is a header (--header)"),
        ("1,2,3 / 1,2,a / 3,4,b", ["--target", "3", "--header", "yes"], 2, ""),
        ("u,v,w / c,d,a / e,f,b", ["--target", "3", "--header", "no"], 3, ""),
        ("\ufeffy,x / a,1 / b,2", ["--target", "y"], 2, ""),
    ],
)
def test_the_header_is_guessed_aloud_or_given(spinet, text, options, rows, guess):
    report = train_on(spinet, text, *options)
    assert report["rows"] == rows and guess in report["notices"]


def test_quoted_cells_come_back_whole(spinet):
    train_on(spinet, '1,"a, b",x / 2,"say ""hi""",y / 3,"two\nlines",x', "--target", "3")
    assert [row["2"] for row in predict(spinet, "t.csv", "--keep", "2")] == ["a, b", 'say "hi"', "two\nlines"]


def test_decimal_commas(spinet):
    assert column(train_on(spinet, "a;b / 1,5;x / 2,25;y", "--target", "b"), "a")["detail"] == "1.5 to 2.25"


def test_everyday_variants_give_the_clean_result(spinet):
    head, *rows = customers()
    clean = "\n".join([head, *rows]) + "\n"
    variants = {
        "title": "Customers, by age\n\n" + clean,
        "empty rows": "\n".join([head, *rows[:5], "", ",,", *rows[5:], ",,", ""]),
        "totals": clean + "Total,,\n",
        "joined": "\n".join([head, *rows[:9], head, *rows[9:20], "\ufeff" + head, *rows[20:]]),
        "windows": "\ufeff" + clean.replace("\n", "\r\n"),
        "continental": clean.replace(",", ";").replace(".", ","),
        "decomposed": "\n".join([head, *rows[:20], *(unicodedata.normalize("NFD", row) for row in rows[20:])]),
        "gzip without its suffix": gzip.compress(clean.encode()),
    }
    expected = answers(spinet, clean)
    assert [name for name, content in variants.items() if answers(spinet, content) != expected] == []


def test_a_row_of_totals_is_left_out_aloud(spinet):
    body = "shop,units,y / " + " / ".join(f"{'abc'[i % 3]},{i},{i}.5" for i in range(30))
    for totals in ["Total,435,450", ",435,450", "Gesamt,435,450"]:
        report = train_on(spinet, f"{body} / {totals}", "--target", "y")
        assert report["rows"] == 30 and "line 32" in report["notices"], totals
    assert len(predict(spinet, "t.csv")) == 30
    assert train_on(spinet, f"{body} / Total,12,12.5", "--target", "y")["rows"] == 31  # a shop of that name
    assert train_on(spinet, f"{body} / Total,435,450", "--target", "y", "--rows", "31")["rows"] == 31


@pytest.mark.parametrize(
    ("content", "causes"),
    [
        (lines("x,y / 1,a / 2,b / 3,a,9 / 4,b"), ["line 4", "found 3"]),
        (lines("x,y / 1,a / 2,b / 3 / 4,b"), ["line 4", "found 1"]),
        ("\n".join([*customers(), "12 kg,Oslo,a"]), ["line 42", "'age'", "'12 kg'"]),
        (lines("x,y / $1,a / $2,b / €3,a"), ["line 4", "'€3'", "'$'"]),
        (b"PK\x03\x04\x14\x00\x06\x00", ["save as CSV"]),
        ("\n".join(customers()).encode("latin-1"), ["line 3", "--encoding"]),
        ("", ["t.csv is empty"]),
        ('[\n  {"x": 1, "y": 2}\n]', ["JSON", "save as CSV"]),
        (bz2.compress(b"x,y"), ["bzip2", "unpack"]),
    ],
    ids=["long row", "short row", "unit", "currencies", "xlsx", "latin-1", "empty", "json", "bzip2"],
)
def test_bad_files_are_refused_with_their_cause(spinet, content, causes):
    message = refusal_of(spinet, content, "--target", "y")
    assert all(cause in message for cause in causes), message


def test_one_sum_without_a_caption_is_kept_aloud(spinet):
    report = train_on(spinet, "x,y / " + "1,a / " * 12 + "12,b", "--target", "y")
    assert report["rows"] == 13 and "--rows 12" in report["notices"]


def test_totals_under_a_column_of_numbers_leave_it_numeric(spinet):
    report = train_on(spinet, "year,units,y / 2021,4,a / 2022,7,b / 2023,5,a / Total:,16,", "--target", "y")
    assert column(report, "year")["detail"] == "2021 to 2023" and len(predict(spinet, "t.csv")) == 3


@pytest.mark.parametrize(("trained", "asked"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_however_they_are_stored(spinet, trained, asked):
    text = lines("größe,y / Málaga,sí / 서울,no / Málaga,sí / Graz,no")
    expected = answers(spinet, unicodedata.normalize(trained, text))
    other = spinet.write("new.csv", unicodedata.normalize(asked, text))
    assert predict(spinet, other, "--proba") == expected
    assert predict(spinet, other, "--keep", "größe")[0].popitem()[1] == unicodedata.normalize(asked, "Málaga")


def test_currencies_must_agree_however_far_apart(spinet):
    text = "x,y\n$1.50-,a\n" + "2,b\n" * 50_000
    assert column(train(spinet, spinet.write("t.csv", text), "--target", "y"), "x")["detail"] == "-1.5 to 2"
    assert "line 50003" in refusal_of(spinet, text + "€3,a\n", "--target", "y")
    assert "line 50003" in spinet.refusal("predict", "m.spinet", "t.csv")
    assert column(train(spinet, "t.csv", "--target", "y", "--numbers", "x"), "x")["detail"] == "-1.5 to 3"


def test_a_model_keeps_its_currencies(spinet):
    spinet.write("t.csv", "x,y\n" + "".join(f"${i}.50,£{2 * i}.25\n" for i in range(30)))
    spinet("train", "t.csv", "--target", "y", "--model", "delta", "-o", "m.spinet")
    answers = spinet("predict", "m.spinet", "-", input="x\n$3\n3\n").stdout.split()
    assert answers[1] == answers[2]
    euros = spinet.write("euros.csv", "x,y\n€3,£6\n")
    assert "'x' has amounts in '€', but the model was trained on '$'" in spinet.refusal("predict", "m.spinet", euros)
    assert "'y' has amounts in '$'" in spinet.refusal("evaluate", "m.spinet", spinet.write("d.csv", "x,y\n$3,$6\n"))
    spinet("train", "t.csv", "--target", "y", "--model", "delta", "--numbers", "x", "-o", "m.spinet")
    spinet("predict", "m.spinet", euros)


@pytest.mark.parametrize("other", ["1", "yes"])
def test_a_column_of_0_and_1_takes_a_later_2_as_2(spinet, other):
    spinet.write("t.csv", "children,y\n" + "0,10.5\n1,13.5\n" * 50)
    options = ["--task", "regression", "--model", "delta", "--recipe", "plain", "--activation", "identity"]
    spinet("train", "t.csv", "--target", "y", *options, "-o", "m.spinet")
    answers = spinet("predict", "m.spinet", "-", input=f"children\n2\n{other}\n").stdout.split()[1:]
    assert list(map(float, answers)) == pytest.approx([16.5, 13.5], abs=0.1)


def test_wide_sparse_arff_stays_sparse(spinet):
    head = "".join(f"@attribute w{i} {'{0, 1}' if i % 2 else 'real'}\n" for i in range(2000))
    head += "@attribute c {'a, }', b}\n@data\n"
    table = spinet.write("t.arff", head + "{3 1, 1998 2.5}\n% note\n{4 1, 2000 b}\n{3 1,2000 'a, }'}\n" * 9)
    report = spinet.json("train", table, "--model", "bayes", "-o", "m.spinet")
    assert column(report, "values")["detail"].startswith("2000 columns")
    assert [row["prediction"] for row in predict(spinet, table)] == ["a, }", "b", "a, }"] * 9
    for row in ["{2001 1}", "{4 1, 4 1}", "{4 x}", "{4 ?}", "{4 1}, {2}", "{4 1"]:
        assert "line 2003" in refusal_of(spinet, head + row)


def test_another_encoding_can_be_named(spinet):
    train(spinet, spinet.write("t.csv", "\n".join(customers()).encode("latin-1")), "--target=y", "--encoding=latin1")
    assert predict(spinet, "t.csv", "--keep", "city", "--encoding", "latin1")[1]["city"] == "Málaga"


def test_the_encoding_reaches_the_labels_of_an_array(spinet):
    spinet.write("x.npy", npy(np.arange(20.0).reshape(10, 2)))
    spinet.write("y.txt", "café\nthé\n".encode("latin-1") * 5)
    train(spinet, "x.npy", "--labels", "y.txt", "--encoding", "latin1")
    assert list(predict(spinet, "x.npy", "--proba")[0]) == ["prediction", "p_café", "p_thé"]
    piped = spinet("train", "-", "--encoding", "latin1", "-o", "m", status=2, input="\0\0\x0c\x02\x7f\0\0\0\0\0\0\x02")
    assert "not text" in piped.stderr


def test_missing_marks_count_only_among_numbers(spinet):
    report = train_on(spinet, "region,size,y / NA,NA,a / EU,8,b / NA,80,a / EU, ,b / NA,?,a / EU,#N/A,b", "--target=y")
    assert (column(report, "region")["kind"], column(report, "region")["detail"]) == ("category", "2 values")
    assert (column(report, "size")["kind"], column(report, "size")["detail"]) == ("number", "8 to 80, 4 missing")


def test_constants_and_ids_are_left_out_and_a_leak_is_named(spinet):
    rows = " / ".join(f"{i},14.62,{i * 7 % 11},{'ab'[i % 2]},{'ab'[i % 2]}" for i in range(1000))
    report = train_on(spinet, "id,rate,x,copy,y / " + rows, "--target", "y")
    assert [column(report, name)["detail"] for name in ["id", "rate", "x"]] == ["an ID", "constant", "0 to 10"]
    assert "'copy'" in report["notices"] and "leak" in report["notices"]


def test_a_long_column_table_shows_every_kind(spinet):
    head = ",".join(f"p{c}" for c in range(99)) + ",city,y"
    rows = [",".join(str(r * c % 7 + r) for c in range(99)) + f",{'uvw'[r % 3]},{'ab'[r % 2]}" for r in range(8)]
    notices = train_on(spinet, " / ".join([head, *rows]), "--target", "y")["notices"]
    assert "city" in notices and "and 89 more" in notices


def test_columns_are_matched_by_name(spinet):
    train_on(spinet, "x1,x2,y / 1,5,a / 2,7,b / 3,6,a", "--target", "y")
    shuffled = spinet.write("new.csv", lines("X2 ,x1,extra / 5,1,p / 7,2,q / 6,3,r"))
    assert predict(spinet, shuffled, "--proba") == predict(spinet, "t.csv", "--proba")
    assert "'x2'" in spinet.refusal("predict", "m.spinet", spinet.write("new.csv", lines("x1 / 1")))


def test_every_row_is_answered_without_a_final_line_end(spinet):
    assert len(answers(spinet, "\n".join(customers(1001)))) == 1001


def test_libsvm_takes_base_and_width_from_the_model(spinet):
    train_on(spinet, "1 0:1 2:1 / 0 1:1")
    done = spinet("predict", "m.spinet", spinet.write("new", lines("0 1:1 / 1 9:1")), "--proba")
    assert "ignored 1 value" in done.stderr
    assert next(csv.DictReader(io.StringIO(done.stdout))) == predict(spinet, "t.csv", "--proba")[1]


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def png(image):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", image.shape[1], image.shape[0], 8, 0, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row.tobytes() for row in image))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + pixels) + chunk(b"IEND")


def save(spinet, kind, name, seed):
    """Writes 4x4 images whose label is their bright row. Returns their labels, and the file of these, if any."""
    labels = np.arange(60) // 20
    images = np.random.default_rng(seed).integers(0, 60, (60, 4, 4), dtype=np.uint8)
    images[np.arange(60), labels] += 180
    flat = images.reshape(60, 16)
    rows = list(zip(flat, labels, strict=True))
    table = "".join(f"{','.join(map(str, row))},{label}\n" for row, label in rows)
    declared = (
        "@relation r\n" + "".join(f"@attribute p{i} numeric\n" for i in range(16)) + "@attribute c {0,1,2}\n@data\n"
    )

    def pairs(row, form, base):
        return [form.format(i + base, value) for i, value in enumerate(row) if value]

    if kind == "png":
        for i, (image, label) in enumerate(zip(images, labels, strict=True)):
            (spinet.folder / name / str(label)).mkdir(parents=True, exist_ok=True)
            spinet.write(f"{name}/{label}/{i:02}.png", png(image))
        return labels, None
    content, apart = {
        "headerless csv": (table, None),
        "gzip": (gzip.compress((",".join(f"p{i}" for i in range(16)) + ",label\n" + table).encode()), None),
        "libsvm": ("".join(" ".join([str(y), *pairs(x, "{}:{}", 1)]) + "\n" for x, y in rows), None),
        "arff": (declared + table, None),
        "sparse arff": (declared + "".join(f"{{{', '.join(pairs([*x, y], '{} {}', 0))}}}\n" for x, y in rows), None),
        "idx": (idx(images), idx(labels)),
        "npy images": (npy(images), npy(labels)),
        "npy matrix": (npy(flat / 255), "".join(f"{label}\n" for label in labels)),
    }[kind]
    spinet.write(name, content)
    return labels, apart and spinet.write(name + "-labels", apart)


@pytest.mark.parametrize(
    "kind", ["headerless csv", "gzip", "libsvm", "arff", "sparse arff", "idx", "npy images", "npy matrix", "png"]
)
def test_every_format_trains_predicts_and_evaluates(spinet, kind):
    options = ["--target", "17"] if kind == "headerless csv" else []
    for seed, (name, prefix) in enumerate([("train", "--"), ("validation", "--validation-"), ("test", "--test-")]):
        labels, apart = save(spinet, kind, name, seed)
        options += ([f"--{name}", name] if seed else []) + ([prefix + "labels", apart] if apart else [])
    assert spinet.json("train", "train", *options, "--threads", "1", "-o", "m.spinet")["test"]["accuracy"] == 1
    assert spinet.json("evaluate", "m.spinet", "test", *(["--labels", apart] if apart else []))["accuracy"] == 1
    predicted = predict(spinet, "test", "--proba")
    assert [int(row["prediction"]) for row in predicted] == list(labels)
    if kind != "png":
        with open(spinet.folder / "test", "rb") as stream:
            assert predict(spinet, "-", "--proba", stdin=stream) == predicted


def test_a_pipe_is_read_again_when_a_late_row_changes_a_column(spinet):
    text = "code,y\n" + "".join(f"{i % 7 if i < 30_000 else 'ab'[i % 2]},{i % 2}\n" for i in range(70_000))
    report = train(spinet, "-", "--target", "y", input=text)
    assert report["rows"] == 70_000 and column(report, "code")["detail"] == "9 values"
    assert spinet("evaluate", "m.spinet", "-", input=text).stdout
    assert "only one file" in spinet.refusal("train", "-", "--test", "-", "-o", "m.spinet")


def test_arrays_and_images_that_do_not_add_up_are_refused(spinet):
    images = idx(np.zeros((3, 2, 2)))
    labels = spinet.write("labels", idx(np.arange(4)))
    assert "4 labels" in refusal_of(spinet, images, "--labels", labels)
    assert "promises" in refusal_of(spinet, images[:4] + struct.pack(">I", 10**9) + images[8:], "--labels", labels)
    save(spinet, "png", "folder", 0)
    spinet.write("folder/1/odd.png", png(np.zeros((5, 4), np.uint8)))
    assert "odd.png" in spinet.refusal("train", "folder", "-o", "m.spinet")


PUBLIC = [
    ("tables/abalone.csv", "Rings", 4177, 9),
    ("tables/auto-mpg.csv", "mpg", 398, 9),
    ("tables/bank.csv", "y", 4521, 17),
    ("tables/bank-additional-full.csv.gz", "y", 41188, 21),
    ("tables/bike-day.csv", "cnt", 731, 16),
    ("tables/bike-hour.csv.gz", "cnt", 17379, 17),
    ("tables/concrete.csv", "strength", 1030, 9),
    ("tables/credit-g.csv", "class", 1000, 21),
    ("tables/diamonds.csv.gz", "price", 53940, 10),
    ("tables/housing.csv.gz", "median_house_value", 20640, 10),
    ("tables/letter.csv", "letter", 20000, 17),
    ("tables/magic04.csv.gz", "class", 19020, 11),
    ("tables/mushrooms.csv", "type", 8124, 23),
    ("tables/penguins.csv", "species", 344, 8),
    ("tables/penguins_raw.csv", "Species", 344, 17),
    ("tables/phoneme.csv", "6", 5404, 6),
    ("tables/spambase.csv.gz", "class", 4601, 58),
    ("tables/telco-churn.csv", "Churn", 7043, 21),
    ("tables/titanic.csv", "Survived", 891, 12),
    ("tables/winequality-red.csv", "quality", 1599, 12),
    ("tables/winequality-white.csv", "quality", 4898, 12),
    ("text/SMSSpamCollection", "1", 5574, 2),
    ("formats/arff/credit-g.arff", None, 1000, 21),
    ("formats/arff/iris.arff", None, 150, 5),
    ("formats/arff/soybean.arff", None, 683, 36),
    ("formats/arff/vote.arff", None, 435, 17),
    ("formats/arff/weather.nominal.arff", None, 14, 5),
    ("formats/arff/weather.numeric.arff", None, 14, 5),
    ("formats/libsvm/heart_scale", None, 270, 2),
    ("formats/libsvm/agaricus.txt.train", None, 6513, 2),
]


@pytest.mark.parametrize(("name", "target", "rows", "columns"), PUBLIC, ids=[entry[0] for entry in PUBLIC])
def test_public_files_train_as_they_are(spinet, data, name, target, rows, columns):
    report = train(spinet, data / name, *(["--target", target] if target else []), "--test", data / name)
    assert (report["rows"], report["test"]["rows"], len(report["columns"])) == (rows, rows, columns)


def test_adult_has_no_header_and_its_test_labels_end_in_a_dot(spinet, data):
    test = data / "tables/adult-test.csv.gz"
    report = train(spinet, data / "tables/adult-train.csv.gz", "--target", "15", "--validation", test, "--test", test)
    assert report["rows"] == 32561 and report["test"]["accuracy"] > 0.8
    done = spinet("evaluate", "m.spinet", test, "--json")
    assert json.loads(done.stdout)["accuracy"] == report["test"]["accuracy"]
    assert all("'<=50K.'" in text and "'<=50K'" in text for text in [report["notices"], done.stderr])


@pytest.mark.parametrize("separator", ["\t", ","])
def test_a_model_of_one_text_takes_bare_lines_whole(spinet, separator):
    rows = [
        f"spam{separator}claim your free prize now and win {i}\nham{separator}see you at home for lunch at {i}\n"
        for i in range(40)
    ]
    spinet("train", spinet.write("sms", "".join(rows)), "--target", 1, "--model", "bayes", "-o", "m.spinet")
    for text, answers in [
        ("claim your free prize, see you\n", "spam"),
        ("home for lunch\nfree prize now, see; you\n", "ham spam"),
        ("ham,claim your prize\nSpam,see you at lunch\n", "spam ham"),
    ]:
        assert spinet("predict", "m.spinet", spinet.write("new", text)).stdout.split()[1:] == answers.split()


def test_a_forgotten_output_name_costs_no_data(spinet):
    table = lines("x,y / 1,a / 2,b / 3,a / 4,b")
    first, second = spinet.write("part-1.csv", table), spinet.write("part-2.csv", table)
    assert "looks like data" in spinet.refusal("train", "--target", "y", "-o", first, second)
    train(spinet, second, "--target", "y")
    model = (spinet.folder / "m.spinet").read_bytes()
    other = spinet.write("other.spinet", model)
    assert "looks like data" in spinet.refusal("predict", "m.spinet", "-o", first, second)
    assert "is a model" in spinet.refusal("predict", "m.spinet", second, "-o", other)
    assert (first.read_text(), other.read_bytes()) == (table, model)
    assert "is a model" in spinet.refusal("predict", "m.spinet", other)
    assert "before the data" in spinet.refusal("predict", first, "m.spinet")
    for _ in range(2):
        spinet("predict", "m.spinet", first, "-o", "answers.csv")

    (spinet.folder / "glyphs").mkdir()
    glyph = spinet.write("glyphs/a.pbm", "P1 2 2 1 0 0 1")
    assert "also an input" in spinet.refusal("train", "glyphs", "--model", "hopfield", "-o", glyph)
    assert ".png" in spinet.refusal("recall", "m.spinet", glyph, "-o", "fixed.jpg")
