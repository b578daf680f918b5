import csv
import io
import itertools
import math
import random
import re
import struct
import subprocess

import numpy as np
import pytest

KINDS = ["boltzmann", "rbm"]


def table_text(header, rows):
    return "\n".join(",".join(map(str, row)) for row in [header, *rows]) + "\n"


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def pets(spinet, gaps=0.0):
    """Cats mostly purr and are small, dogs mostly neither, and fish are small and silent."""
    draw, rows = random.Random(1), []
    for _ in range(600):
        pet = draw.choice(["cat", "dog", "fish"])
        purrs = "Yes" if (pet == "cat") != (draw.random() < 0.05) else "No"
        row = [pet, purrs, int((pet != "dog") != (draw.random() < 0.05))]
        rows.append([*("" if draw.random() < gaps else cell for cell in row), 1])
    return spinet.write("pets.csv", table_text(["pet", "purrs", "small", "alive"], rows))


def bars(spinet):
    """8 x 8 images in which each row is dark or bright."""
    images = np.repeat(np.random.default_rng(0).integers(0, 2, (400, 8, 1)), 8, 2) * 200 + 20
    images[0, 0, 0] = 255
    return spinet.write("bars.idx", struct.pack(">4B3I", 0, 0, 8, 3, *images.shape) + images.astype("u1").tobytes())


def train(spinet, table, kind, *options, model="model"):
    return spinet.json("train", table, "--model", kind, *options, "-o", model)


def test_the_couplings_of_twenty_spins_are_recovered(spinet):
    draw = np.random.default_rng(0)
    couplings, fields = np.triu(draw.normal(0, 0.25, (20, 20)), 1), draw.normal(0, 0.2, 20)
    half = np.array(list(itertools.product([-1, 1], repeat=10)))
    own = [((half @ couplings[p, p]) * half).sum(1) + half @ fields[p] for p in (slice(10), slice(10, 20))]
    weights = np.exp(own[0][:, None] + own[1] + half @ couplings[:10, 10:] @ half.T).ravel()
    states = draw.choice(weights.size, 100_000, p=weights / weights.sum())
    lines = [",".join(map(str, row)) for row in half]
    header = ",".join(f"s{i}" for i in range(20))
    table = spinet.write("spins.csv", "\n".join([header, *(f"{lines[s >> 10]},{lines[s & 1023]}" for s in states)]))
    for options in ([], ["--sampler", "pcd"], ["--sampler", "anneal", "--temperature", 3]):
        trained = train(spinet, table, "boltzmann", *options)
        assert trained["settings"]["states"] == "spin"
        found = spinet.json("info", "model")["couplings"]
        pairs = np.array([(couplings[int(c["first"][1:]), int(c["second"][1:])], c["coupling"]) for c in found])
        assert len(pairs) == 190 and np.corrcoef(pairs.T)[0, 1] > 0.99
        assert np.abs(pairs[:, 1] / float(trained["settings"]["temperature"]) - pairs[:, 0]).max() < 0.06


@pytest.mark.parametrize("sampler", ["exact", "pcd", "anneal"])
def test_hidden_units_learn_xor_which_pairs_cannot(spinet, sampler):
    table = spinet.write("xor.csv", "a,b,c\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    flat = train(spinet, table, "boltzmann", "--sampler", sampler)["history"][-1]
    assert flat["kl_divergence"] == pytest.approx(math.log(2), abs=0.01)
    assert "has none" in spinet.refusal("predict", "model", table)
    history = train(spinet, table, "boltzmann", "--sampler", sampler, "--hidden", 3, "--l2", 0)["history"]
    assert history[-1]["kl_divergence"] < 0.2 < history[0]["kl_divergence"]
    assert spinet.json("evaluate", "model", table)["log_likelihood"] == pytest.approx(history[-1]["log_likelihood"])


@pytest.mark.parametrize("gaps", [0, 0.25])
@pytest.mark.parametrize("options", ["boltzmann", "boltzmann --sampler pcd --hidden 1", "rbm --hidden 4"])
def test_categories_are_filled_in_drawn_and_scored(spinet, options, gaps):
    train(spinet, pets(spinet, gaps), *options.split())
    probes = spinet.write("probes.csv", "id,small,pet,purrs,alive\nA,1,,Yes,1\nB,,dog,,\nC,1,fish,No,1\n")
    first, second, third = records(spinet("recall", "model", probes).stdout)
    assert (first["id"], first["pet"]) == ("A", "cat") and float(first["p_pet"]) == pytest.approx(0.95, abs=0.06)
    assert (second["small"], second["purrs"], second["alive"]) == ("0", "No", "1")
    assert (third["pet"], third["p_pet"]) == ("fish", "")
    result = spinet.json("recall", "model", probes)["results"][0]
    assert result["state"] == ["A", 1, "cat", "Yes", 1]
    assert sum(candidate["probability"] for candidate in result["candidates"]) == pytest.approx(1, abs=1e-5)

    drawn = records(spinet("sample", "model", "--count", 500, "--clamp", "pet=cat").stdout)
    assert {row["pet"] for row in drawn} == {"cat"}
    assert sum(row["purrs"] == "Yes" for row in drawn) / 500 == pytest.approx(0.95, abs=0.06)
    scored = spinet.json("evaluate", "model", pets(spinet))
    entropy = math.log(3) - 2 * (0.05 * math.log(0.05) + 0.95 * math.log(0.95))
    assert scored["method"] == "exact" and scored["log_likelihood"] == pytest.approx(-entropy, abs=0.1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_few_whole_numbers_come_back_as_they_are(spinet, kind):
    table = spinet.write("ratings.csv", table_text(["stars", "liked"], [[1, 0], [2, 0], [5, 1]] * 20))
    train(spinet, table, kind, "--epochs", 5)
    assert {row["stars"] for row in records(spinet("sample", "model", "--count", 100).stdout)} == {"1", "2", "5"}


def test_gaussian_units_fit_two_clusters_in_the_data_s_own_units(spinet):
    draw = np.random.default_rng(0)
    side = draw.integers(0, 2, (1000, 1))
    rows = (side * 4 + draw.normal(size=(1000, 2))) * [100, 0.5] + [5000, 0]
    table = spinet.write("points.csv", table_text(["x", "y"], rows))
    train(spinet, table, "rbm", "--hidden", 4)
    truth = -math.log(2) - math.log(2 * math.pi * math.e * 100 * 0.5)
    assert spinet.json("evaluate", "model", table)["log_likelihood"] == pytest.approx(truth, abs=0.1)
    filled = records(spinet("recall", "model", spinet.write("probe.csv", "x,y\n5412.125,\n")).stdout)[0]
    assert filled["x"] == "5412.125" and float(filled["y"]) == pytest.approx(2, abs=0.2)
    assert "--categories 'x'" in spinet.refusal("train", table, "--model", "boltzmann", "-o", "other")


@pytest.mark.parametrize(
    "options", ["--sampler cd --sweeps 2", "--sampler tempering", "--momentum 0.5", "--centred no"]
)
def test_images_are_learnt_by_every_sampler(spinet, options):
    images = bars(spinet)
    history = train(spinet, images, "rbm", "--hidden", 10, "--epochs", 200, *options.split(), "--test", images)[
        "history"
    ]
    assert history[-1]["test"]["log_likelihood"] > -20  # independent pixels give -44


def test_a_large_machine_says_that_its_likelihood_is_an_estimate(spinet):
    images = bars(spinet)
    train(spinet, images, "rbm", "--hidden", 30, "--epochs", 10)
    scored = spinet.json("evaluate", "model", images)
    assert "estimated" in scored["method"] and 0 < scored["standard_error"] < 0.1
    assert -44 < scored["log_likelihood"] < -8 * math.log(2)
    features = records(spinet("predict", "model", images).stdout)
    assert len(features) == 400 and list(features[0]) == [f"h{j + 1}" for j in range(30)]
    spinet("sample", "model", "--count", 4, "-o", "sheet.png")
    sheet = (spinet.folder / "sheet.png").read_bytes()
    assert sheet[:4] == b"\x89PNG" and struct.unpack(">2I", sheet[16:24]) == (98, 98)
    drawn = np.array(spinet.json("sample", "model", "--clamp", "1=255")["samples"])
    assert set(drawn.ravel()) == {0, 255} and (drawn[:, 0] == 255).all()


@pytest.mark.parametrize("options", ["rbm --hidden 200 --batch-size 90", "boltzmann --hidden 5 --chains 2000"])
def test_threads_change_no_byte(spinet, options):
    images = bars(spinet)
    for threads in (1, 2):
        train(spinet, images, *options.split(), "--epochs", 3, "--threads", threads, model=f"model{threads}")
    assert (spinet.folder / "model1").read_bytes() == (spinet.folder / "model2").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_every_row_trains_when_the_last_batch_is_short(spinet, kind):
    def weights(odd_row):
        rows = [[1, int(row == odd_row), int(row != odd_row)] for row in range(13)]
        spinet("train", spinet.write("rows.csv", table_text("abc", rows)), *options, "-o", "next")
        return spinet("info", "next", "--weights").stdout

    train(spinet, spinet.write("start.csv", "a,b,c\n1,0,1\n0,1,0\n"), kind, "--epochs", 1)
    options = ["--resume", "model", "--batch-size", 10, "--epochs", 1, "--recipe", "plain"]
    untouched = weights(None)
    assert all(weights(row) != untouched for row in range(13))


@pytest.mark.parametrize("kind", KINDS)
def test_resuming_goes_on_and_validation_keeps_the_best_epoch(spinet, kind):
    table = pets(spinet)
    first = train(spinet, table, kind, "--hidden", 2, "--epochs", 2)
    second = train(spinet, table, kind, "--resume", "model", "--epochs", 30, "--validation", table, model="next")
    scores = [epoch["validation"]["log_likelihood"] for epoch in second["history"][2:]]
    assert second["epochs"] == 32 and second["settings"] == first["settings"]
    assert spinet.json("evaluate", "next", table)["log_likelihood"] == pytest.approx(max(scores))
    assert max(scores) > first["history"][-1]["log_likelihood"]
    assert "cannot change" in spinet.refusal("train", table, "--resume", "model", "--hidden", 3, "-o", "other")


def test_an_edge_list_chooses_the_links(spinet):
    table = pets(spinet)
    edges = spinet.write("edges.csv", "from,to\nPurrs,h1\nh1,h2\nsmall,pet\nh1,purrs\n")
    train(spinet, table, "boltzmann", "--hidden", 2, "--edges", edges, "--epochs", 5)
    links = {(c["first"], c["second"]) for c in spinet.json("info", "model")["couplings"]}
    assert links == {("purrs", "h1"), ("h1", "h2"), *(("small", f"pet={pet}") for pet in ("cat", "dog", "fish"))}
    assert re.search(r"h1 +h2 +-?\d", spinet("info", "model").stdout)
    for text, cause in (("small pet\nsmall h1\n", "line 2"), ("pet pet\n", "itself"), ("pet small 2\n", "3 fields")):
        bad = spinet.write("bad.txt", text)
        assert cause in spinet.refusal("train", table, "--model", "boltzmann", "--edges", bad, "-o", "other")


def test_bad_requests_name_their_cause(spinet):
    table = pets(spinet)
    for options, cause in (
        ("rbm --target pet", "--ignore"),
        ("rbm --temperature 2", "--temperature"),
        ("rbm --sampler exact", "cd, pcd or tempering"),
        ("rbm --hidden 0", "--hidden"),
        ("boltzmann --hidden 30 --sampler exact", "24 units"),
        ("boltzmann --visible gaussian", "--model rbm"),
    ):
        assert cause in spinet.refusal("train", table, "--model", *options.split(), "-o", "model")
    train(spinet, table, "rbm", "--epochs", 1)
    for options, cause in (
        ("--clamp pet=bird", "'cat'"),
        ("--clamp colour=red", "colour"),
        ("--clamp pet", "COL=VALUE"),
        ("--count 0", "--count"),
        ("-o sheet.png", "write CSV"),
    ):
        assert cause in spinet.refusal("sample", "model", *options.split())
    assert "hopfield" in spinet.refusal("recall", "model", table, "--noise", 0.1)


def test_the_encoders_of_ackley_hinton_and_sejnowski(spinet):
    program = spinet.path.parent / "examples" / "encoder"
    if not program.exists():
        pytest.skip("the examples are not built")
    output = subprocess.run([program, "250", "0"], capture_output=True, text=True, check=True).stdout
    assert int(re.search(r"4-2-4: solved (\d+) of 250", output)[1]) >= 245


def test_sixteen_hidden_units_on_mnist(spinet, data):
    train(spinet, data / "mnist/train-images-idx3-ubyte.gz", "rbm", "--hidden", 16)
    scored = spinet.json("evaluate", "model", data / "mnist/t10k-images-idx3-ubyte.gz")
    assert scored["method"] == "exact" and scored["log_likelihood"] > -143


def test_several_files_are_filled_in_as_one(spinet):
    spinet.write("d.csv", "a,b,c\n" + "1,1,0\n0,0,1\n1,1,1\n" * 5)
    spinet("train", "d.csv", "--model", "boltzmann", "--epochs", 20, "-o", "m")
    for name, text in {"one": "a,b,c\n1,,0\n", "two": "c,b,a\n1,0,\n", "both": "a,b,c\n1,,0\n,0,1\n"}.items():
        spinet.write(name, text)
    for options in [], ["--json"]:
        assert spinet("recall", "m", "one", "two", *options).stdout == spinet("recall", "m", "both", *options).stdout


def test_resumed_rprop_takes_all_the_new_rows(spinet):
    spinet.write("d.csv", "a,b,c\n" + "1,1,0\n0,0,1\n1,1,1\n" * 5)
    spinet("train", "d.csv", "--model", "boltzmann", "--optimizer", "rprop", "--rows", 6, "--epochs", 5, "-o", "m")
    assert spinet.json("train", "d.csv", "--resume", "m", "-o", "n")["settings"]["batch-size"] == "15"
