import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import spinet

PACKAGES = Path(spinet.__file__).parents[1]
COMMAND = os.environ.get("SPINET_COMMAND", Path(__file__).resolve().parents[2] / "build/release/spinet")


def command(*args):
    done = subprocess.run([COMMAND, *map(str, args)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def script(code):
    """Runs Python in a process of its own."""
    environment = {**os.environ, "PYTHONPATH": str(PACKAGES)}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def blobs(rows=300, columns=5, classes=3, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    return random.normal(size=(rows, columns)) + np.random.default_rng(0).normal(0, 2, (classes, columns))[y], y


def orders(rows=600, seed=0):
    """A frame in which a number, a category, a date and a text each hold a quarter of the answer."""
    random = np.random.default_rng(seed)
    bits = random.integers(2, size=(4, rows))
    filler = np.array(["the", "parcel", "came", "on", "time", "and", "box", "was", "here", "today", "it", "is"])
    frame = pd.DataFrame(
        {
            "amount": np.where(random.random(rows) < 0.05, np.nan, bits[0] * 5 + random.normal(size=rows)),
            "region": pd.Categorical(np.array(["north", "south"])[bits[1]]),
            "placed": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(bits[2] * 900 + random.integers(300, size=rows), "D"),
            "note": [" ".join([*random.choice(filler, 9), ["awful", "great"][bit]]) for bit in bits[3]],
            "gift": pd.array(random.choice([True, False, None], rows), "boolean"),
        }
    )
    return frame, pd.Series(bits.sum(0), name="score")
