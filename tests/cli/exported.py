"""Runs exported models: the C through a compiler, the ONNX through ONNX Runtime."""

import csv
import datetime
import io
import itertools
import json
import re
import subprocess
from collections import Counter

import numpy as np
import onnx
import onnxruntime

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
C99 = ["-std=c99", "-x", "c", *STRICT]
CORTEX_M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os"]


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr[:3000]
    return done


def rows_in(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def csv_text(rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def build_program(spinet, *options, compiler=("gcc", "-O1", *C99)):
    """Exports m.spinet with a main, and compiles it."""
    spinet("export", "m.spinet", "--to", "c", "--main", "-o", "m.h", *options)
    run(*compiler, "m.h", "-lm", "-o", "m", cwd=spinet.folder)
    return spinet.folder / "m"


def open_session(spinet, *options):
    spinet("export", "m.spinet", "--to", "onnx", "-o", "m.onnx", *options)
    onnx.checker.check_model(spinet.folder / "m.onnx", full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(spinet.folder / "m.onnx", settings)


def number_in(cell):
    if re.match(r"\d{4}-\d\d-", cell):
        return datetime.datetime.fromisoformat(cell).replace(tzinfo=datetime.UTC).timestamp() / 86400
    return np.nan if cell.strip() in ("", "NA", "?") else float(cell)


def word_counts(text, vocabulary):
    words = re.findall(r"\w\w+", text.casefold())
    counts = Counter(words + [" ".join(pair) for pair in itertools.pairwise(words)])
    return [counts[word] for word in vocabulary]


def feed_for(session, rows):
    """The session's inputs, from a header and rows of text."""
    columns = dict(zip(rows[0], zip(*rows[1:], strict=True), strict=True))
    metadata = {key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()}
    if "columns" in metadata:
        return {"input": np.array([list(map(number_in, columns[name])) for name in metadata["columns"]]).T.copy()}
    feed = {}
    for node in session.get_inputs():
        cells = columns[node.name]
        if node.type == "tensor(string)":
            feed[node.name] = np.array(cells, object)[:, None]
        elif vocabulary := metadata.get(f"vocabulary.{node.name}"):
            feed[node.name] = np.array([word_counts(cell, vocabulary) for cell in cells], np.float32)
        else:
            feed[node.name] = np.array(list(map(number_in, cells)))[:, None]
    return feed


def assert_same_answers(labels, numbers, expected):
    """`expected` is predict's CSV. A label may differ only where the two best classes are level."""
    classifies = labels is not None
    wanted = np.array([row[classifies:] for row in expected[1:]], float)
    assert np.isfinite(wanted).all()
    np.testing.assert_allclose(
        np.array(numbers, float), wanted, rtol=0, atol=1e-5 * (1 if classifies else wanted.std())
    )
    if classifies:
        best = np.sort(wanted)[:, -2:]
        clear = best[:, 1] - best[:, 0] > 2e-5
        assert list(np.array(labels)[clear]) == list(np.array([row[0] for row in expected[1:]])[clear])


def assert_same_csv(text, expected):
    rows = rows_in(text)
    assert rows[0] == expected[0]
    classifies = rows[0][-1].startswith("p_")
    labels = [row[0] for row in rows[1:]] if classifies else None
    assert_same_answers(labels, [row[classifies:] for row in rows[1:]], expected)


def assert_same_outputs(outputs, expected):
    assert_same_answers(outputs[0] if len(outputs) > 1 else None, outputs[-1], expected)
