import contextlib
import csv
import io
import os
import pty
import random
import struct
import subprocess
import zlib

import pytest

RULES = ["dense", "hebb", "storkey", "projection", "margin", "unlearning"]
LETTERS = {
    "T": "#####/..#../..#../..#../..#..",
    "E": "#####/#..../####./#..../#####",
    "X": "#...#/.#.#./..#../.#.#./#...#",
}
GRIDS = "\n".join(f"{name}\n{rows}\n" for name, rows in LETTERS.items()).replace("/", "\n")
BITS = {name: [int(mark == "#") for mark in rows.replace("/", "")] for name, rows in LETTERS.items()}


def store(spinet, source, *options, model="m.spinet"):
    return spinet.json("train", source, "--model", "hopfield", "-o", model, *options)["memory"]


def recall(spinet, probes, *options, model="m.spinet"):
    return spinet.json("recall", model, probes, *options)["results"]


def refusal(spinet, content, *options):
    return spinet.refusal("train", spinet.write("bad", content), "--model", "hopfield", "-o", "m.spinet", *options)


def table(rows, labels=None):
    lines = [[f"p{i}" for i in range(len(rows[0]))], *rows]
    if labels:
        lines = [[label, *line] for label, line in zip(["name", *labels], lines, strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def random_rows(count, pixels, seed=0):
    rng = random.Random(seed)
    return [[rng.getrandbits(1) for _ in range(pixels)] for _ in range(count)]


def png(pixels, width):
    """Each pixel is a tuple: grey, or red, green and blue."""
    rows = [pixels[start : start + width] for start in range(0, len(pixels), width)]
    header = struct.pack(">IIBBBBB", width, len(rows), 8, 0 if len(pixels[0]) == 1 else 2, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + b"".join(map(bytes, row)) for row in rows))
    chunks = [b"IHDR" + header, b"IDAT" + data, b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


def raw_pbm(bits, width):
    rows = ["".join(map(str, bits[start : start + width])) + "1" * (-width % 8) for start in range(0, len(bits), width)]
    return b"P4 %d %d\n" % (width, len(rows)) + b"".join(int(row, 2).to_bytes(len(row) // 8, "big") for row in rows)


@pytest.mark.parametrize("rule", RULES)
def test_two_patterns_and_a_probe(spinet, rule):
    store(spinet, spinet.write("p.csv", table(["0101010101", "1111100000"])), "--rule", rule)
    near, negative, far = recall(spinet, spinet.write("q.csv", table(["0101010111", "1010101010", "0011001100"])))
    assert (near["state"], near["label"], near["outcome"], near["steps"]) == ([0, 1] * 5, "1", "stored", 1)
    assert far["outcome"] != "stored"
    if rule != "margin":  # whose biases tell a pattern from its negative
        assert (negative["state"], negative["label"], negative["outcome"]) == ([1, 0] * 5, "1", "inverted")


@pytest.mark.parametrize("rule", RULES)
def test_storing_in_two_parts_is_storing_at_once(spinet, rule):
    rows, labels = random_rows(6, 40), list("abcdef")
    store(spinet, spinet.write("all.csv", table(rows, labels)), "--rule", rule)
    store(spinet, spinet.write("a.csv", table(rows[:2], labels[:2])), "--rule", rule, model="a.spinet")
    store(spinet, spinet.write("b.csv", table(rows[1:], labels[1:])), "--resume", "a.spinet", model="b.spinet")
    assert (spinet.folder / "b.spinet").read_bytes() == (spinet.folder / "m.spinet").read_bytes()


def test_a_mixture_is_spurious_and_synchronous_updates_can_cycle(spinet):
    rows = random_rows(3, 200)
    store(spinet, spinet.write("p.csv", table(rows)), "--rule", "hebb")
    mixture = [int(sum(pixel) > 1) for pixel in zip(*rows, strict=True)]
    [result] = recall(spinet, spinet.write("q.csv", table([mixture])))
    assert (result["outcome"], result["state"]) == ("spurious", mixture)
    store(spinet, spinet.write("p.csv", table(["1111"])), "--rule", "hebb")
    assert recall(spinet, spinet.write("q.csv", table(["1100"])), "--dynamics", "sync")[0]["outcome"] == "cycle"


@pytest.mark.parametrize("rule", ["dense", "projection"])
def test_unknown_pixels_are_filled_or_named(spinet, rule):
    store(spinet, spinet.write("letters.txt", GRIDS), "--rule", rule)
    hidden = "?????\n"
    half, top, none = recall(
        spinet, spinet.write("q.txt", f"#...#\n.#.#.\n{hidden * 3}\n#####\n{hidden * 4}\n{hidden * 5}")
    )
    assert (half["label"], half["outcome"], half["state"]) == ("X", "stored", BITS["X"])
    assert [(c["label"], round(c["probability"], 3)) for c in top["candidates"]] == [("T", 0.5), ("E", 0.5)]
    if rule == "dense":
        assert (top["outcome"], none["outcome"]) == ("ambiguous", "unknown")
        assert top["deciding_pixels"] == [i for i in range(25) if BITS["T"][i] != BITS["E"][i]]


def test_signs_and_column_names_are_kept(spinet):
    rows = [[2 * bit - 1 for bit in bits] for bits in BITS.values()]
    store(spinet, spinet.write("p.csv", table(rows, ["=T", "E", "X"])), "--target", "name")
    probes = spinet.write("q.csv", table([["", *rows[0][1:]]]))
    [line] = csv.DictReader(io.StringIO(spinet("recall", "m.spinet", probes).stdout))
    assert (line["label"], line["outcome"]) == ("'=T", "stored")
    assert [int(line[f"p{i}"]) for i in range(25)] == rows[0]


def test_a_wide_table_is_matched_by_name_like_any_other(spinet):
    rows = random_rows(5, 700)
    wide = table([[7 * k, *row] for k, row in enumerate(rows)], list("abcde"))
    assert store(spinet, spinet.write("p.csv", wide), "--ignore", "p0")["pixels"] == 700
    turned = "".join(",".join(reversed(line.split(","))) + "\n" for line in wide.splitlines())
    results = recall(spinet, spinet.write("q.csv", turned), "--noise", 0.2)
    assert [(r["label"], r["state"]) for r in results] == list(zip("abcde", rows, strict=True))
    assert "line 3: column 'p0' holds 7" in refusal(spinet, wide)


@pytest.mark.parametrize(
    "typed",
    [
        GRIDS.replace("\n", "\r\n"),
        "\ufeffMy letters\n\n" + GRIDS.rstrip(),
        "".join(f"{name}:\n{rows}\n" for name, rows in LETTERS.items()).replace("/", "\n"),
        "".join(f"# {name}\n  {' '.join(rows)}\n\n\n" for name, rows in LETTERS.items()).replace("/", "\n"),
    ],
)
def test_grids_as_people_type_them(spinet, typed):
    path = spinet.write("letters.txt", typed)
    store(spinet, path)
    assert {r["label"]: r["state"] for r in recall(spinet, path)} == BITS


def test_pictures_in_any_format_give_the_same_patterns(spinet):
    (spinet.folder / "pbm").mkdir()
    (spinet.folder / "png").mkdir()
    for name, bits in BITS.items():
        plain = "P1\n# a comment\n5 5\n" + " ".join(map(str, bits))
        spinet.write(f"pbm/{name}.pbm", plain if name == "T" else raw_pbm(bits, 5))
        ink, paper = ((30,), (220,)) if name == "T" else ((0, 0, 200), (255, 255, 120))
        spinet.write(f"png/{name}.png", png([ink if bit else paper for bit in bits], 5))
    store(spinet, "pbm")
    for probes in ("pbm", "png"):
        assert {r["label"]: r["state"] for r in recall(spinet, probes)} == BITS
    assert "thresholded" in spinet("train", "png", "--model", "hopfield", "-o", "m.spinet").stderr
    [result] = recall(spinet, "pbm/X.pbm")
    assert (result["label"], result["outcome"], result["state"]) == ("X", "stored", [1 - bit for bit in BITS["X"]])


def test_many_images_in_one_file(spinet):
    rows = random_rows(4, 3 * 77)
    spinet.write("many.pbm", b"".join(raw_pbm(row, 77) for row in rows))
    spinet.write("images", struct.pack(">4I", 0x803, 4, 3, 77) + bytes(100 + 100 * bit for row in rows for bit in row))
    spinet.write("labels", struct.pack(">2I4B", 0x801, 4, 7, 7, 8, 9))
    store(spinet, "images", "--labels", "labels")
    assert [(r["label"], r["state"]) for r in recall(spinet, "many.pbm")] == list(zip("7789", rows, strict=True))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b\n0,1\n2,0\n", [], "line 3: column 'a' holds 2"),
        ("a,b\n0,1\n-1,0\n", [], "Use 0 and 1, or -1 and 1"),
        ("a,b\n0,1\n1,\n", [], "line 3: column 'b' is unknown"),
        ("n,a,note\nx,1,new\ny,0,old\n", [], "'n' and 'note' both hold text"),
        ("##.\n#..\n\n##.\n#.\n", [], "line 5: expected 3 pixels"),
        ("##.\n#..\n\n##.\n", [], "line 4: this pattern has 1 row"),
        ("##.\n#o.\n...\n", [], "line 2: '#o.' has a slip"),
        (b"P4 16 16\n\0\0\0", [], "ends before its pixels do"),
        (b"P4 99999999 99999999\n", [], "past the limit"),
        (GRIDS, ["--rule", "hebb", "--degree", "3"], "--rule hebb does not use --degree"),
        (GRIDS, ["--hidden", "3"], "does not use --hidden"),
    ],
)
def test_bad_patterns_are_refused(spinet, content, options, message):
    assert message in refusal(spinet, content, *options)


def test_a_table_that_starts_with_p1_is_no_bitmap(spinet):
    path = spinet.write("p.tsv", "P1\t1\t1\t0\nP2\t0\t1\t1\n")
    assert store(spinet, path, "--header", "no")["labels"] == ["P1", "P2"]


def test_bad_recalls_are_refused(spinet):
    path = spinet.write("letters.txt", GRIDS)
    store(spinet, path)
    assert "5 x 5" in spinet.refusal("recall", "m.spinet", spinet.write("q.txt", "##\n..\n"))
    assert "0.1 for 10%" in spinet.refusal("recall", "m.spinet", path, "--noise", 10)
    assert "use recall" in spinet.refusal("predict", "m.spinet", path)
    spinet.refusal("recall", "m.spinet", path, "-o", path)
    assert path.read_text() == GRIDS


def test_storing_says_what_is_unstable_and_confusable(spinet):
    rows = random_rows(30, 64)
    rows[1] = [1 - rows[0][0], *rows[0][1:]]
    path = spinet.write("p.csv", table(rows))
    held = store(spinet, path, "--rule", "hebb")
    assert held["unstable"] == [str(k + 1) for k, result in enumerate(recall(spinet, path)) if result["steps"] > 0]
    assert held["confusable"] == [{"labels": ["1", "2"], "distance": 1}]
    assert held["fullness"] == pytest.approx(30 / (0.138 * 64))
    assert "1 and 2 (1)" in spinet("info", "m.spinet").stdout
    assert store(spinet, path)["unstable"] == []
    assert {result["outcome"] for result in recall(spinet, path)} == {"stored"}


def test_pictures_of_probe_and_result(spinet):
    store(spinet, spinet.write("letters.txt", GRIDS))
    probe = spinet.write("q.txt", "#..?#\n.#.#.\n..#..\n.#.#.\n....#\n")
    spinet("recall", "m.spinet", probe, "-o", "out.png")
    assert struct.unpack(">4s12x2I", (spinet.folder / "out.png").read_bytes()[:24]) == (b"\x89PNG", 102, 50)
    screen, terminal = pty.openpty()
    subprocess.run([spinet.path, "recall", "m.spinet", probe], cwd=spinet.folder, stdout=terminal, check=True)
    os.close(terminal)
    drawn = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as file:
        while chunk := file.read(4096):
            drawn += chunk
    assert b"X (stored)" in drawn
    assert b"#..?#    #...#" in drawn


@pytest.mark.parametrize("name", ["letters", "ascii"])
def test_glyphs_are_recalled_as_well_as_can_be(spinet, data, name):
    path = data / f"glyphs/{name}-8x16.csv"
    header, *rows = csv.reader(path.read_text().splitlines())
    glyphs = {int("".join(row[1:]), 2): row[0] for row in rows}
    assert store(spinet, path, "--target", "glyph")["unstable"] == []
    copies = rows * (2000 // len(rows))
    spinet.write("q.csv", table([row[1:] for row in copies]))
    for noise in (0.1, 0.2):
        nearest = recalled = wrong = ambiguous = 0
        for row, result in zip(copies, recall(spinet, "q.csv", "--noise", noise), strict=True):
            probe = int("".join(map(str, result["probe"])), 2)
            nearest += glyphs[min((((probe ^ g).bit_count(), k, g) for k, g in enumerate(glyphs)))[2]] == row[0]
            recalled += list(map(str, result["state"])) == row[1:]
            wrong += result["outcome"] == "stored" and result["label"] != row[0]
            ambiguous += result["outcome"] == "ambiguous"
        assert abs(recalled - nearest) <= 0.005 * len(copies)
        assert wrong < 0.005 * len(copies)
        assert noise > 0.1 or ambiguous <= 0.15 * len(copies)
    assert sum(result["outcome"] == "stored" for result in recall(spinet, "q.csv", "--noise", 0.5)) < 0.01 * len(copies)
    assert recall(spinet, spinet.write("blank.csv", table([[0] * (len(header) - 1)])))[0]["outcome"] != "stored"


def test_margin_recalls_the_letters(spinet, data):
    path = data / "glyphs/letters-8x16.csv"
    store(spinet, path, "--rule", "margin")
    trials = spinet.json("evaluate", "m.spinet", path)["recall_against_noise"]
    assert next(trial["recall"] for trial in trials if trial["noise"] == 0.1) >= 0.85


def test_one_noisy_image_comes_back_alone_and_several_files_in_order(spinet):
    (spinet.folder / "clean").mkdir()
    for name, bits in BITS.items():
        spinet.write(f"clean/{name}.png", png([(255 * bit,) for bit in bits], 5))
        spinet.write(f"{name}.png", png([(255 * (bit ^ (i == 7)),) for i, bit in enumerate(bits)], 5))
    store(spinet, "clean")

    def size_of_picture(*arguments):
        spinet("recall", "m.spinet", *arguments, "-o", "out.png")
        return struct.unpack(">2I", (spinet.folder / "out.png").read_bytes()[16:24])

    assert size_of_picture("X.png", "--picture", "pair") == (102, 50)
    assert size_of_picture("X.png", "T.png", "--picture", "result") == (102, 50)
    assert size_of_picture("X.png") == (5, 5)
    [repaired] = recall(spinet, "out.png")
    assert (repaired["state"], repaired["steps"], repaired["candidates"][0]["distance"]) == (BITS["X"], 0, 0)
    spinet.write("grid.txt", "#..?#\n.#.#.\n..#..\n.#.#.\n....#\n")
    found = spinet.json("recall", "m.spinet", "X.png", "T.png", "grid.txt", "clean")
    assert [result["label"] for result in found["results"]] == ["X", "T", "X", *sorted(BITS)]
    assert found["rows"] == 3 + len(BITS)
    assert "also an input" in spinet.refusal("recall", "m.spinet", "X.png", "T.png", "-o", "T.png")


def test_a_repaired_pbm_image_keeps_its_black(spinet):
    store(spinet, spinet.write("grids.txt", GRIDS))
    spinet.write("X.pbm", raw_pbm(BITS["X"], 5))
    spinet("recall", "m.spinet", "X.pbm", "-o", "out.png")
    store(spinet, "X.pbm")  # to this memory, the same picture is the same pattern in either format
    assert recall(spinet, "out.png")[0]["candidates"][0]["distance"] == 0
