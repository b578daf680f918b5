"""A kill, a full disk or a closed pipe loses nothing, and leaves no half-written file."""

import itertools
import os
import resource
import signal
import stat
import struct
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs nameless files and LD_PRELOAD")

SAVED = Path(__file__).parents[1] / "saved"
SHOP, NEW, WEATHER = SAVED / "shop.csv", SAVED / "shop_new.csv", SAVED / "weather.csv"
MLP, RBM, MEMORY = (SAVED / f"v1/{name}.spinet" for name in ("mlp", "rbm", "hopfield_dense"))
GRAPH = SAVED.parent / "fuzz/seeds/problem/numbered.txt"
TRAIN = ["train", WEATHER, "--target", "wet", "--model", "bayes"]

# Each ends in the name of the file that it writes.
WRITERS = {
    "train": [*TRAIN, "-o", "out"],
    "train --report": [*TRAIN, "-o", "/dev/null", "--report", "out"],
    "compare": ["compare", WEATHER, "--target", "wet", "--models", "bayes,delta", "-o", "out"],
    "predict": ["predict", MLP, NEW, "--proba", "-o", "out"],
    "export c": ["export", MLP, "--to", "c", "-o", "out"],
    "export onnx": ["export", MLP, "--to", "onnx", "-o", "out"],
    "report": ["report", MLP, SHOP, "-o", "out"],
    "recall patterns": ["recall", MEMORY, SAVED / "letters_noisy.txt", "-o", "out"],
    "recall pictures": ["recall", MEMORY, SAVED / "letters_noisy.txt", "-o", "out.png"],
    "recall cells": ["recall", RBM, SAVED / "weather_gaps.csv", "-o", "out"],
    "sample": ["sample", RBM, "-o", "out"],
    "anneal": ["anneal", GRAPH, "-o", "out"],
    "anneal --report": ["anneal", GRAPH, "--report", "out"],
}
every_writer = pytest.mark.parametrize("arguments", WRITERS.values(), ids=WRITERS)


@pytest.fixture(scope="session")
def faults(tmp_path_factory):
    """Makes the environment of a process that meets the faults of faults.c."""
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", Path(__file__).with_name("faults.c"), "-o", library], check=True)
    return lambda **wishes: {**os.environ, "LD_PRELOAD": str(library), **{k: str(v) for k, v in wishes.items()}}


def start(spinet, arguments, **options):
    return subprocess.run([spinet.path, *map(str, arguments)], cwd=spinet.folder, **options).returncode


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def is_whole(content, whole):
    """A page about annealing states its own time."""
    return content == whole or (content.startswith(b"<!") and content.rstrip().endswith(b"</html>"))


@every_writer
@pytest.mark.parametrize("older", [None, b"older"], ids=["new", "replaced"])
def test_a_kill_at_any_step_leaves_the_older_file_or_the_whole_new_one(spinet, faults, arguments, older):
    out = spinet.folder / arguments[-1]
    spinet(*arguments)
    whole = out.read_bytes()
    for step in itertools.count(1):
        for path in spinet.folder.iterdir():
            path.unlink()
        if older:
            out.write_bytes(older)
        status = start(spinet, [*arguments, "--quiet"], env=faults(KILL_AT=step), stdout=subprocess.DEVNULL)
        left = files_in(spinet.folder)
        content = left.pop(out.name, None)
        assert content == older or is_whole(content, whole)
        assert all(older and is_whole(spare, whole) for spare in left.values())  # between link and rename
        if status != -signal.SIGKILL:
            break
    assert status == 0 and step > 4 and content != older and not left


@every_writer
def test_a_full_disk_is_an_error_that_leaves_the_older_file(spinet, arguments):
    spinet.write(arguments[-1], "older")
    done = spinet(*arguments, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16)))
    assert f"cannot write {arguments[-1]}: File too large" in done.stderr
    assert files_in(spinet.folder) == {arguments[-1]: b"older"}
    assert "No space left" in spinet(*arguments[:-1], "/dev/full", status=1).stderr


@pytest.mark.parametrize("call", ["fwrite", "fsync", "linkat", "rename"])
@pytest.mark.parametrize("system", [{}, {"NO_TMPFILE": 1}], ids=["nameless", "named"])
def test_any_step_of_a_save_may_fail(spinet, faults, call, system):
    spinet.write("out", "older")
    is_called = call != "linkat" or not system
    done = spinet(*WRITERS["train"], status=int(is_called), env=faults(FAIL=call, **system))
    assert ("No space left" in done.stderr) == is_called
    assert {name: content == b"older" for name, content in files_in(spinet.folder).items()} == {"out": is_called}


def test_the_file_is_synced_before_it_is_named_and_the_folder_after(spinet, faults):
    calls = spinet(*WRITERS["sample"], "--quiet", env=faults(TRACE=1)).stderr.split()
    assert calls[-3:] == ["fsync", "linkat", "fsync"]


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@every_writer
def test_files_are_saved_though_nobody_reads_the_messages(spinet, closed_pipe, arguments):
    spinet(*arguments)
    whole = files_in(spinet.folder)[arguments[-1]]
    spinet.write(arguments[-1], "older")
    assert start(spinet, arguments, stdout=closed_pipe, stderr=closed_pipe) in (0, -signal.SIGPIPE)
    assert is_whole(files_in(spinet.folder)[arguments[-1]], whole)
    spinet.write(arguments[-1], "older")
    start(spinet, arguments, preexec_fn=lambda: os.closerange(0, 3))
    assert is_whole(files_in(spinet.folder)[arguments[-1]], whole)


@pytest.mark.parametrize(
    "arguments",
    [["predict", MLP, SHOP], ["evaluate", MLP, SHOP], ["info", MLP], ["sample", RBM], ["anneal", GRAPH], ["--help"]],
    ids=lambda arguments: arguments[0],
)
def test_results_that_cannot_be_printed_are_no_success(spinet, closed_pipe, arguments):
    assert start(spinet, arguments, stdout=closed_pipe) == -signal.SIGPIPE
    with open("/dev/full", "w") as full:
        assert start(spinet, arguments, stdout=full) == 1


def test_links_are_followed_and_stay_links(spinet):
    (spinet.folder / "models").mkdir()
    (spinet.folder / "models/latest").symlink_to("second")
    (spinet.folder / "out").symlink_to("models/latest")
    for seed in (1, 2):  # at first no file is behind them
        spinet(*WRITERS["sample"], "--seed", seed)
        assert (spinet.folder / "models/second").read_text() == spinet("sample", RBM, "--seed", seed).stdout
    assert (spinet.folder / "out").is_symlink() and (spinet.folder / "models/latest").is_symlink()


def test_dev_stdout_appends_where_the_shell_does(spinet):
    with spinet.write("log", "earlier\n").open("a") as log:
        assert start(spinet, ["sample", RBM, "-o", "/dev/stdout"], stdout=log) == 0
    assert (spinet.folder / "log").read_text() == "earlier\n" + spinet("sample", RBM).stdout


@pytest.mark.parametrize("system", [{}, {"NO_TMPFILE": 1}], ids=["nameless", "named"])
def test_permissions_are_the_older_file_s_or_the_usual_ones(spinet, faults, system):
    out = spinet.folder / "out"
    spinet(*WRITERS["sample"], env=faults(**system), umask=0o027)
    assert stat.S_IMODE(out.stat().st_mode) == 0o640
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(out, *owner)
    out.chmod(0o604)
    spinet(*WRITERS["sample"], env=faults(**system), umask=0o027)
    assert (stat.S_IMODE(out.stat().st_mode), out.stat().st_uid, out.stat().st_gid) == (0o604, *owner)


def test_an_access_list_is_kept(spinet):
    out, anyone = spinet.write("out", "older"), 0xFFFFFFFF
    # The owner and user 1234 may read; the file's group may not, though its mode shows the mask.
    entries = [(0x01, 6, anyone), (0x02, 4, 1234), (0x04, 0, anyone), (0x10, 4, anyone), (0x20, 0, anyone)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(out, "system.posix_acl_access", access)
    except OSError:
        pytest.skip("this file system has no access lists")
    spinet(*WRITERS["sample"])
    assert os.getxattr(out, "system.posix_acl_access") == access


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_read_only_file_is_not_replaced(spinet):
    spinet.write("out", "older").chmod(0o444)
    assert "Permission denied" in spinet.refusal(*WRITERS["train"])


@pytest.mark.parametrize("name", ["absent/out", "absent/", ".", "loop", "x" * 300], ids=lambda name: name[:10])
def test_a_bad_name_is_refused_before_training(spinet, name):
    (spinet.folder / "loop").symlink_to("loop")
    assert spinet.refusal(*TRAIN, "-o", name).startswith("spinet: cannot write")


@pytest.mark.parametrize("call", ["save('out.h')", "export('out.h')"])
def test_python_saves_as_safely(tmp_path, faults, call):
    import spinet

    (tmp_path / "out.h").write_text("older")
    code = f"""
import os, resource, spinet
model = spinet.load({str(MLP)!r})
limit = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (16, limit[1]))
try:
    model.{call}
except spinet.Error as error:
    print(error, flush=True)
resource.setrlimit(resource.RLIMIT_FSIZE, limit)
os.environ["KILL_AT"] = "1"
model.{call}
"""
    environment = faults(PYTHONPATH=Path(spinet.__file__).parents[1])
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL and "File too large" in done.stdout, done.stderr
    assert files_in(tmp_path) == {"out.h": b"older"}
