"""The package, unpacked into a folder: nothing here changes the system."""

import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import COMMAND
from exported import run

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BUILD = COMMAND.parent


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_examples_build_outside_the_tree_and_run(prefix, tmp_path):
    source = shutil.copytree(EXAMPLES, tmp_path / "examples")
    run("cmake", "-S", source, "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    # The encoder's many runs of learning have a test of their own.
    printed = {
        path.stem: run(tmp_path / path.stem, cwd=tmp_path).stdout
        for path in source.glob("*.cpp")
        if path.stem != "encoder"
    }
    assert float(printed["mlp"].split("inside with probability")[1]) > 0.9
    assert re.match("spam, because of '.*prize", printed["bayes"])
    assert printed["anneal"].startswith("cut 12:")
    assert printed["nand_adder"] == "19 + 23 = 42\n"


def test_the_man_page_has_every_command_and_option(prefix, spinet):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/spinet.1")
    assert page.stderr == ""
    for command in re.findall(r"^  (\w+)  ", spinet("--help").stdout, re.MULTILINE):
        assert f"\nspinet {command}\n" in page.stdout
        options = set(re.findall(r"--[\w-]+", spinet(command, "--help").stdout)) - {"--help"}
        assert options <= set(re.findall(r"--[\w-]+", page.stdout))


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("exp", ["export"]),
        ("export --qua", ["--quantize"]),
        ("export m --to ", ["c", "onnx"]),
        ("train da", []),
        ("train a --quote ", ["none"]),
    ],
)
def test_bash_completes(prefix, line, offers):
    script = """source "$1"; COMP_WORDS=(spinet "${@:2}"); COMP_CWORD=$(($# - 1))
                _spinet spinet "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/spinet"
    assert run("bash", "-c", script, "bash", completion, *line.split(" ")).stdout.split() == offers


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs a system with dpkg")
def test_the_deb_runs_the_main_job(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("spinet_*.deb")
    assert "libtbb" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert list(tmp_path.glob("root/usr/lib/**/spinet-config.cmake"))
    (tmp_path / "a.csv").write_text("x,y\n" + "".join(f"{x},{'ab'[x >= 50]}\n" for x in range(100)))
    shell = {"cwd": tmp_path, "env": {"PATH": os.fspath(tmp_path / "root/usr/bin")}}
    run("spinet", "train", "a.csv", "--target", "y", "-o", "a.spinet", **shell)
    assert run("spinet", "predict", "a.spinet", "-", input="x\n5\n95\n", **shell).stdout == "prediction\na\nb\n"
