import io

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from support import blobs, command, orders

import spinet


def predicted(*args):
    return pd.read_csv(io.StringIO(command("predict", *args)))


@pytest.mark.parametrize("kind", [spinet.MLPRegressor, spinet.DeltaRegressor])
def test_the_command_reads_our_model(kind, tmp_path):
    X, y = orders(200)
    model = kind().fit(X, y, np.linspace(1, 2, 200))
    model.save(tmp_path / "m.spinet")
    X.assign(score=y).to_csv(tmp_path / "rows.csv", index=False)
    np.testing.assert_allclose(
        predicted(tmp_path / "m.spinet", tmp_path / "rows.csv")["prediction"], model.predict(X), 1e-5, 1e-6
    )
    assert "rmse" in command("evaluate", tmp_path / "m.spinet", tmp_path / "rows.csv", "--json")
    assert spinet.load(tmp_path / "m.spinet").feature_names_in_.tolist() == list(X)


@pytest.mark.parametrize("header", [False, True])
def test_a_model_of_an_array_reads_a_file_of_numbers(header, tmp_path):
    X, y = blobs()
    model = spinet.GaussianNB().fit(X, y)
    model.save(tmp_path / "m.spinet")
    pd.DataFrame(X).add_prefix("x").to_csv(tmp_path / "rows.csv", index=False, header=header)
    assert predicted(tmp_path / "m.spinet", tmp_path / "rows.csv")["prediction"].tolist() == model.predict(X).tolist()
    assert np.array_equal(spinet.load(tmp_path / "m.spinet").predict(X), model.predict(X))


@pytest.mark.parametrize("kind", ["mlp", "bayes", "perceptron", "delta"])
def test_we_read_the_model_of_the_command(kind, tmp_path):
    X, y = orders(200)
    X.assign(good=np.where(y >= 2, "yes", "no")).to_csv(tmp_path / "rows.csv", index=False)
    command("train", tmp_path / "rows.csv", "--target", "good", "--model", kind, "-o", tmp_path / "m.spinet")
    expected = predicted(tmp_path / "m.spinet", tmp_path / "rows.csv", "--proba")
    model = spinet.load(tmp_path / "m.spinet")
    for frame in (X, pd.read_csv(tmp_path / "rows.csv")):
        assert model.predict(frame).tolist() == expected["prediction"].tolist()
        np.testing.assert_allclose(model.predict_proba(frame)[:, 1], expected["p_yes"], atol=1e-5)
    assert model.partial_fit(X, expected["prediction"]).classes_.tolist() == ["no", "yes"]


def test_export(tmp_path):
    X, y = blobs()
    model = spinet.MLPClassifier().fit(X, y)
    model.export(tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    found = session.run(["probabilities"], {session.get_inputs()[0].name: X.astype(np.float32)})[0]
    np.testing.assert_allclose(found, model.predict_proba(X), atol=1e-5)
    model.save(tmp_path / "m.spinet")
    model.export(tmp_path / "ours.h", name="net", quantize="int8")
    command("export", tmp_path / "m.spinet", "--name", "net", "--quantize", "int8", "-o", tmp_path / "theirs.h")
    assert (tmp_path / "ours.h").read_text().replace("ours", "theirs") == (tmp_path / "theirs.h").read_text()


def test_a_damaged_file_is_refused(tmp_path):
    spinet.GaussianNB().fit(*blobs()).save(tmp_path / "m.spinet")
    (tmp_path / "m.spinet").write_bytes((tmp_path / "m.spinet").read_bytes()[:-9])
    with pytest.raises(spinet.InputError, match=r"m\.spinet"):
        spinet.load(tmp_path / "m.spinet")
