"""Past a limit of docs/limits.md comes a quick refusal that names it. Each run has little memory and CPU time."""

import gzip
import resource
import struct
import zlib
from pathlib import Path

import pytest

SAVED = Path(__file__).parents[1] / "saved"
HUGE = 2**64 - 1
MEMORY = 1 << 30


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def capped(spinet, *arguments, status=2):
    """Two threads, since each reserves address space."""
    threads = [] if "--threads" in arguments else ["--threads", 2]
    return spinet(*arguments, *threads, status=status, preexec_fn=cap).stderr


def packed(start, middle, megabytes, end=b""):
    """A small gzip file whose middle repeats. Members may follow each other, so that is packed only once."""
    return gzip.compress(start) + gzip.compress(middle * (2**20 // len(middle))) * megabytes + gzip.compress(end)


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    head = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT" + zlib.compress(bytes(100)))


def npy_header(kind, shape):
    text = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text


def lines(rows):
    return "".join(f"{row}\n" for row in rows).encode()


TRAIN = "train in --target y -o out"
LABELLED = "train in -o out"
ARFF = b"@relation r\n@attribute x string\n@attribute y {a,b}\n@data\n"
FILES = {
    "columns": (lambda: (b"1," * 1_000_000 + b"1\n") * 2, LABELLED, "the limit is 1000000"),
    "cell": (lambda: packed(b"x,y\n1,a\n", b"z", 5000), TRAIN, "limit of 64 MB"),
    "open quote": (lambda: packed(b'x,y\n1,a\n"2,b\n', b"z" * 255 + b"\n", 5000), f'{TRAIN} --quote "', "64 MB"),
    "libsvm line": (lambda: packed(b"1 1:1\n0 2:1 #", b"z", 5000), LABELLED, "64 MB"),
    "arff line": (lambda: packed(ARFF, b"z", 5000), LABELLED, "64 MB"),
    "grid line": (lambda: packed(b"#.\n.#\n", b"#", 5000), f"{LABELLED} --model hopfield", "64 MB"),
    "libsvm index": (lambda: b"1 1:1\n0 100000001:1\n", LABELLED, "past the limit of 100000000"),
    "npy shape": (lambda: npy_header("<f4", (2**40, 2**40)), LABELLED, "more than the file holds"),
    "idx shape": (lambda: b"\0\0\x08\x03" + b"\xff" * 12, LABELLED, "more than the file holds"),
    "npy row": (lambda: packed(npy_header("|u1", (1, 100_000_001)), b"z", 200), LABELLED, "past the limits"),
    "idx as text": (lambda: b"\0\0\x0c\x02\x7f\0\0\0\0\0\0\x02", f"{LABELLED} --encoding latin1", "file holds"),
    "png pixels": (lambda: png_header(100_000, 100_000), LABELLED, "limit of 100000000 pixel"),
    "pbm pixels": (lambda: b"P4\n100000 100000\n", LABELLED, "limit of 100000000 pixels"),
    "classes": (lambda: lines(["x,y", *(f"{i},c{i}" for i in range(10_001))]), TRAIN, "more than 10000"),
    "sparse net": (lambda: b"1 1:1\n0 4999999:1\n" * 9, f"{LABELLED} --hidden 64 --ensemble 1", "GB of memory"),
    "sparse units": (
        lambda: lines(f"{i % 1000} {i * 999 + 1}:1" for i in range(3000)),
        f"{LABELLED} --model perceptron",
        "GB of memory",
    ),
    "bayes cells": (
        lambda: lines(f"{i % 1000} {i * 99 + 1}:1" for i in range(3000)),
        f"{LABELLED} --model bayes",
        "GB of memory",
    ),
    "linked pixels": (lambda: b"P4\n200 200\n" + bytes(5000), f"{LABELLED} --model hopfield --rule hebb", "16384"),
    "variables": (lambda: b"50000001 1\n1 2 1\n", "anneal in", "the limit is 50000000"),
    "many variables": (lambda: b"50000000 1\n1 2 1\n", "anneal in", "GB of memory"),
    "packed problem": (lambda: packed(b"1 2 1\n", b"2 3 1\n", 5000), "anneal in", "GB of memory"),
    "packed model": (lambda: packed(b"\0\0\0\0\1\0\0\0{", b" ", 5000), "info in", "GB of memory"),
    "data for a model": (lambda: packed(b"x,y\n", b"1,2\n", 5000), "info in", "not a spinet model"),
}


@pytest.mark.parametrize("content, command, cause", FILES.values(), ids=FILES)
def test_a_file_past_a_limit(spinet, content, command, cause):
    spinet.write("in", content())
    assert cause in capped(spinet, *command.split())
    assert [path.name for path in spinet.folder.iterdir()] == ["in"]


@pytest.mark.parametrize("command", ["info", "anneal", "train -o out"])
def test_a_file_without_end(spinet, command):
    assert "/dev/zero" in capped(spinet, *command.split(), "/dev/zero")


SHOP = ["train", SAVED / "shop.csv", "--target", "bought", "-o", "out"]
WEATHER = ["train", SAVED / "weather.csv", "-o", "out", "--model"]
LETTERS = ["train", SAVED / "letters.txt", "-o", "out", "--model", "hopfield"]
RECALL = ["recall", SAVED / "v1/hopfield_hebb.spinet", SAVED / "letters_noisy.txt"]
SAMPLE = ["sample", SAVED / "v1/rbm.spinet"]
ANNEAL = ["anneal", SAVED.parent / "fuzz/seeds/problem/numbered.txt"]


def named(value):
    return str(value[0]) if isinstance(value, list) else None


@pytest.mark.parametrize(
    "command, options, cause",
    [
        (SHOP, f"--hidden {HUGE}", "from 1 to 1048576 units"),
        (SHOP, f"--hidden {HUGE + 1}", "expected a whole number"),
        (SHOP, "--hidden 100000,100000", "past the limit of 1073741824"),
        (SHOP, "--hidden 20000,20000 --ensemble 1", "GB of memory"),
        (SHOP, f"--ensemble {HUGE}", "from 1 to 256"),
        (SHOP, f"--epochs {HUGE}", "at most 1000000000"),
        (SHOP, "--learning-rate 1e999", "expected a number"),
        (SHOP, "--threads -1", "0 (every core) or more"),
        (SHOP, f"--model bayes --bins {HUGE}", "from 2 to 4096"),
        (WEATHER, f"rbm --chains {HUGE}", "at most 1048576"),
        (WEATHER, "rbm --chains 1000000 --hidden 1000000", "GB of memory"),
        (WEATHER, f"rbm --sweeps {HUGE}", "at most 1000000000"),
        (WEATHER, "boltzmann --hidden 1000000", "up to 6000 units"),
        (LETTERS, f"--rule unlearning --dreams {HUGE}", "at most 1000000000"),
        (RECALL, f"--temperature 1 --sweeps {HUGE}", "at most 1000000000"),
        (SAMPLE, f"--count {HUGE}", "--count must be from 1 to"),
        (SAMPLE, "--count 30000000", "GB of memory"),
        (SAMPLE, f"--sweeps {HUGE}", "at most 1000000000"),
        (ANNEAL, f"--reads {HUGE}", "from 1 to 10000000"),
        (ANNEAL, f"--sweeps {HUGE}", "at most 1000000000"),
        (ANNEAL, f"--top {HUGE}", "from 1 to 10000"),
        (ANNEAL, f"--tempering {HUGE}", "from 2 to 1024"),
    ],
    ids=named,
)
def test_an_option_past_a_limit(spinet, command, options, cause):
    assert cause in capped(spinet, *command, *options.split())


@pytest.mark.parametrize(
    "command, option",
    [
        *((SHOP, name) for name in ("--batch-size", "--patience", "--max-words", "--max-categories", "--rows")),
        *((RECALL, name) for name in ("--candidates", "--steps")),
    ],
    ids=named,
)
def test_a_bound_may_be_as_high_as_one_likes(spinet, command, option):
    capped(spinet, *command, option, HUGE, status=0)


def test_more_threads_than_cores_are_not_started(spinet):
    assert spinet(*SAMPLE, "--threads", 2**31 - 1).stdout == spinet(*SAMPLE, "--threads", 1).stdout


@pytest.mark.parametrize(
    "content",
    [
        lambda: lines(f"{i % 2} {1 + i % 2}:1 {100_000 - i}:1" for i in range(2000)),
        lambda: lines(["x,label", *(f"v{i % 1000},c{i % 1000}" for i in range(5000))]),
        lambda: lines(["x,label", *(f"v{i % 50_000},c{i % 2}" for i in range(150_000))]),
    ],
    ids=["100,000 sparse columns", "1,000 classes", "50,000 categories"],
)
def test_large_but_usual_data_is_within_the_limits(spinet, content):
    spinet.write("in", content())
    capped(spinet, *LABELLED.split(), "--model", "bayes", status=0)
    assert spinet.json("evaluate", "out", "in")["accuracy"] == 1
