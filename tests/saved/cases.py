"""Model files of format version 1, which every later spinet must open, and what they answered when they were saved.

`python tests/saved/cases.py COMMAND` trains and records each case that has no file yet. Never record an old one anew.
The data is made up.
"""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Case:
    name: str
    training: str
    question: str

    @property
    def model(self):
        return FOLDER / f"v1/{self.name}.spinet"

    @property
    def answer(self):
        return self.model.with_suffix(".csv")

    def ask(self, command):
        verb, *rest = self.question.split()
        return subprocess.check_output([command, verb, self.model, *rest, "--quiet"], cwd=FOLDER, text=True)


CLASSES = "shop.csv --target bought --ignore spend,visits"
AMOUNTS = "shop.csv --target spend,visits --ignore bought"
BARS = "bars.npy --labels bars_labels.txt"
CASES = [
    Case("mlp", f"{CLASSES} --hidden 3 --ensemble 2 --epochs 3", "predict shop_new.csv --proba"),
    Case(
        "mlp_regression", f"{AMOUNTS} --recipe plain --hidden 3,2 --activation tanh --epochs 3", "predict shop_new.csv"
    ),
    Case("mlp_images", f"{BARS} --recipe plain --hidden 2 --epochs 3", "predict bars.npy --proba"),
    Case("bayes", f"{CLASSES} --model bayes --distribution age=gaussian,price=binned", "predict shop_new.csv --proba"),
    Case("bayes_sparse", "counts.svm --model bayes", "predict counts.svm --proba"),
    Case("perceptron", "counts.svm --model perceptron --epochs 3", "predict counts.svm --proba"),
    Case("perceptron_words", "words.csv --model perceptron --text note --epochs 2", "predict words.csv --proba"),
    Case("perceptron_wide", "wide.csv --target y --model perceptron --epochs 2", "predict wide.csv --proba"),
    Case("delta", f"{AMOUNTS} --model delta --epochs 3", "predict shop_new.csv"),
    Case("hopfield_dense", "letters.txt --model hopfield", "recall letters_noisy.txt"),
    Case("hopfield_hebb", "letters.txt --model hopfield --rule hebb", "recall letters_noisy.txt"),
    Case("boltzmann", "weather.csv --model boltzmann --hidden 1 --epochs 5", "recall weather_gaps.csv"),
    Case("rbm", "weather.csv --model rbm --hidden 3 --epochs 5", "recall weather_gaps.csv"),
    Case(
        "rbm_gaussian",
        "shop.csv --ignore note,bought,spend,visits --model rbm --hidden 2 --epochs 3",
        "predict shop_new.csv",
    ),
]

if __name__ == "__main__":
    spinet = Path(sys.argv[1]).resolve()
    for case in CASES:
        if not case.model.exists():
            subprocess.run(
                [spinet, "train", *case.training.split(), "--quiet", "-o", case.model], cwd=FOLDER, check=True
            )
            case.answer.write_text(case.ask(spinet))
