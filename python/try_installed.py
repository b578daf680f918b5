"""Runs the main job on an installed spinet, through the package and through its command."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import spinet

X, y = load_digits(return_X_y=True)
with tempfile.TemporaryDirectory() as folder:
    header = ",".join([*(f"pixel{i}" for i in range(X.shape[1])), "digit"])
    np.savetxt(f"{folder}/digits.csv", np.c_[X, y][::2], "%d", ",", header=header, comments="")
    command = [str(Path(sys.executable).with_name("spinet")), "train", "digits.csv", "--target", "digit"]
    subprocess.run([*command, "--quiet", "-o", "digits.spinet"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    models = {"command": spinet.load(f"{folder}/digits.spinet"), "package": spinet.MLPClassifier().fit(X[::2], y[::2])}
for name, model in models.items():
    accuracy = model.score(X[1::2], y[1::2])
    print(f"{name}: {accuracy:.1%} of unseen digits")
    if accuracy < 0.93:
        sys.exit("expected at least 93%")
