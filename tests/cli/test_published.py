"""Results that others have published, reproduced through the command."""

import pytest


def mnist(data):
    folder = data / "mnist"
    training = [folder / "train-images-idx3-ubyte.gz", "--labels", folder / "train-labels-idx1-ubyte.gz"]
    test = ["--test", folder / "t10k-images-idx3-ubyte.gz", "--test-labels", folder / "t10k-labels-idx1-ubyte.gz"]
    return [*training, *test]


@pytest.mark.parametrize(
    ("hidden", "loss", "rate", "l2", "published"),
    [
        (30, "mse", 3.0, 0, 0.9542),
        (30, "binary-cross-entropy", 0.5, 0, 0.9549),
        (100, "binary-cross-entropy", 0.5, 0, 0.9682),
        (30, "binary-cross-entropy", 0.5, 0.0001, 0.9649),
    ],
)
def test_nielsens_nets_on_mnist(spinet, data, hidden, loss, rate, l2, published):
    """Neural Networks and Deep Learning, chapters 1 and 3: the best epoch, the best of three seeds, half a point."""
    options = "--recipe plain --rows 50000 --activation sigmoid --optimizer sgd --batch-size 10 --init normal"
    options += f" --epochs 30 --hidden {hidden} --loss {loss} --learning-rate {rate} --l2 {l2}"
    runs = [spinet.json("train", *mnist(data), *options.split(), "--seed", seed, "-o", "m") for seed in range(3)]
    best = max(epoch["test"]["accuracy"] for run in runs for epoch in run["history"])
    print(f"best test accuracy {best:.4f}, published {published}")
    assert best >= published - 0.005


def test_mnist_with_defaults(spinet, data):
    assert spinet.json("train", *mnist(data), "-o", "m")["test"]["accuracy"] >= 0.98
