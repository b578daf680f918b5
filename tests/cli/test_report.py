import base64
import html
import io
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from exported import csv_text
from PIL import Image

HOSTILE = '<script>alert("&")</script>'


def cards_of(path):
    """Each card's markup by its title, once the page is known to be sound and to stand alone."""
    page = path.read_text()
    assert not re.search(r"<script|<link|<iframe|https?:|url\(|@import", page)
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    for svg in re.findall("<svg.*?</svg>", page, re.DOTALL):
        assert not re.search(r"\b(nan|inf)\b", svg)
        ET.fromstring(svg)
    return {html.unescape(title): body for title, body in re.findall("<h2>(.*?)</h2>(.*?)</section>", page, re.DOTALL)}


def texts_in(markup):
    return [html.unescape(text) for text in re.findall(r"<(?:text|td)[^>]*>([^<\n]*)", markup)]


def picture_in(markup):
    return np.array(Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]*)', markup)[1]))))


def train_table(spinet, *options):
    """Only the hostile column matters, and line 9 has the wrong label."""
    x = np.random.default_rng(0).normal(size=(300, 2))
    x[7, 1] = 3
    rows = [[a, b, HOSTILE if b > 0 and i != 7 else "plain"] for i, (a, b) in enumerate(x)]
    spinet.write("a.csv", csv_text([["noise", HOSTILE, "y"], *rows]))
    spinet("train", "a.csv", "--target", "y", *options, "-o", "m.spinet")


def write_images(spinet):
    """The class is whether the top left pixel is on."""
    x = np.random.default_rng(0).integers(0, 2, (200, 4, 4), np.uint8)
    spinet.write("x", bytes([0, 0, 8, 3]) + np.array(x.shape, ">u4").tobytes() + x.tobytes())
    spinet.write("y", bytes([0, 0, 8, 1, 0, 0, 0, 200]) + x[:, 0, 0].tobytes())


@pytest.mark.parametrize("model", ["mlp", "bayes", "perceptron", "delta"])
def test_a_classifier(spinet, model):
    train_table(spinet, "--model", model, *["--epochs", 30] * (model == "mlp"))
    spinet("report", "m.spinet", "a.csv", "-o", "r.html")
    cards = cards_of(spinet.folder / "r.html")
    assert {"ROC", "Calibration"} <= cards.keys()
    assert ("Training loss" in cards) == (model != "bayes")
    assert texts_in(cards["Importance of columns"])[0].startswith("<script>")
    assert texts_in(cards["Worst mistakes"])[:3] == ["9", "plain", HOSTILE]
    counts = [int(count) for count in re.findall(r": (\d+)</title>", cards["Confusion matrix"])]
    assert (counts[0] + counts[3]) / 300 == pytest.approx(spinet.json("evaluate", "m.spinet", "a.csv")["accuracy"])

    spinet("report", "m.spinet", "-o", "r.html")
    assert "ROC" not in cards_of(spinet.folder / "r.html")


def test_train_writes_a_report_of_two_targets(spinet):
    spinet.write("a.csv", csv_text([["x", "u", "v"], *[[x, 1e-9 * x, 1e12 + x * x] for x in range(40)]]))
    spinet("train", "a.csv", "--target", "u,v", "--epochs", 5, "--report", "r.html", "-o", "m.spinet")
    assert {"Residuals: u", "Residuals: v", "Learning curve"} <= cards_of(spinet.folder / "r.html").keys()
    assert "flatter" in (spinet.folder / "r.html").read_text()
    for taken in ("a.csv", "./n.spinet"):
        assert spinet.refusal("train", "a.csv", "--target", "u", "--report", taken, "-o", "n.spinet")
    assert spinet.refusal("report", "m.spinet", "a.csv", "-o", "a.csv")


def test_weights_as_pictures(spinet):
    write_images(spinet)
    spinet("train", "x", "--labels", "y", "--model", "perceptron", "--report", "r.html", "-o", "m.spinet")
    shades = picture_in(cards_of(spinet.folder / "r.html")["Weights as pictures"])
    assert shades[0, 0] == 255 and shades[-1, -1] < 200


def test_a_hopfield_memory(spinet):
    patterns = np.random.default_rng(0).integers(0, 2, (3, 36))
    spinet.write("a.csv", csv_text([[f"p{i}" for i in range(36)], *patterns.tolist()]))
    spinet("train", "a.csv", "--model", "hopfield", "--report", "r.html", "-o", "m.spinet")
    cards = cards_of(spinet.folder / "r.html")
    assert "Recall against noise" in cards
    assert set(np.unique(picture_in(cards["Stored patterns"]))) >= {0, 255}
    assert "hopfield" in spinet.refusal("export", "m.spinet", "-o", "m.h")


def test_a_boltzmann_machine_shows_the_planted_coupling(spinet):
    bits = np.random.default_rng(0).integers(0, 2, (300, 3))
    rows = [[a, b, c, a if i % 10 else b] for i, (a, b, c) in enumerate(bits)]
    spinet.write("a.csv", csv_text([["a", "b", "c", "twin"], *rows]))
    spinet("train", "a.csv", "--model", "boltzmann", "--hidden", 0, "--report", "r.html", "-o", "m.spinet")
    cards = cards_of(spinet.folder / "r.html")
    assert {"Couplings", "Samples"} <= cards.keys()
    assert texts_in(cards["Strongest couplings"])[:2] == ["a", "twin"]
    assert "boltzmann" in spinet.refusal("export", "m.spinet", "-o", "m.onnx")


def test_a_restricted_machine_of_images(spinet):
    write_images(spinet)
    spinet("train", "x", "--model", "rbm", "--hidden", 4, "--epochs", 2, "-o", "m.spinet")
    spinet("report", "m.spinet", "-o", "r.html")
    cards = cards_of(spinet.folder / "r.html")
    assert picture_in(cards["Samples"]).std() > 0 and picture_in(cards["Weights as pictures"]).std() > 0


@pytest.mark.parametrize("options", [[], ["--tempering", 8], ["--target", 10**6, "--time", 0.1]])
def test_an_anneal_shows_the_energy_falling_and_keeps_its_result(spinet, options):
    edges = [(i, j) for i in range(1, 61) for j in range(1, i) if (i * j + i) % 7 < 2]
    spinet.write("g.txt", f"60 {len(edges)}\n" + "".join(f"{i} {j} 1\n" for i, j in edges))
    traced = spinet.json("anneal", "g.txt", *options, "--report", "r.html")
    line = re.search('class="line c0" d="M([^"]*)', cards_of(spinet.folder / "r.html")["Energy against temperature"])[1]
    hot, *_, cold = ([float(number) for number in point.split()] for point in line.split("L"))
    assert cold[0] < hot[0] and cold[1] > hot[1]  # to the left, and down
    if "--time" not in options:
        assert traced["energies"] == spinet.json("anneal", "g.txt", *options)["energies"]


@pytest.mark.parametrize("dark", [False, True])
def test_chromium_draws_the_page(spinet, dark):
    found = (shutil.which(name) for name in ("chromium", "google-chrome", "chromium-headless-shell"))
    browser = next((path for path in found if path and not path.startswith("/snap/")), None)
    if browser is None:
        pytest.skip("no Chromium or Chrome is installed, other than as a snap")
    train_table(spinet, "--epochs", 5, "--report", "r.html")
    flags = ["--headless", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr"]
    flags += [f"--user-data-dir={spinet.folder}/profile", f"--blink-settings=preferredColorScheme={int(not dark)}"]
    flags += ["--window-size=1300,900", "--screenshot=shot.png", *["--no-sandbox"] * (os.geteuid() == 0)]
    done = subprocess.run(
        [browser, *flags, (spinet.folder / "r.html").as_uri()],
        cwd=spinet.folder,
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    )
    assert "CONSOLE" not in done.stderr  # where it reports a bad path or a blocked load
    pixels = np.array(Image.open(spinet.folder / "shot.png").convert("RGB"))
    assert (pixels.mean() < 128) == dark
    assert (pixels == ((0x56, 0xB4, 0xE9) if dark else (0, 0x72, 0xB2))).all(axis=2).sum() > 2000  # the bars and curves
