"""The command under mpirun: who speaks, how a job ends, and annealing."""

import json
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest

TRIANGLE = "a b\nb c\nc a\n"


def messages(done):
    return [line for line in done.stderr.splitlines() if line.startswith("spinet:")]


def test_one_rank_prints(spinet, mpirun):
    assert mpirun(3)("--version").stdout == spinet("--version").stdout


def test_an_error_that_all_ranks_meet_is_printed_once(spinet, mpirun):
    assert messages(mpirun(3)("anneal", "g.txt", "--reads", "x", status=2)) == messages(
        spinet("anneal", "g.txt", "--reads", "x", status=2)
    )


def test_a_command_that_shares_no_work_is_refused(spinet, mpirun):
    assert "only train and anneal" in mpirun(2).refusal("manual", "man")
    alone = mpirun(2)("manual", "fish", env=os.environ | {"SPINET_ALONE": "1"})
    assert len(alone.stdout) == 2 * len(spinet("manual", "fish").stdout)


def test_ranks_with_different_arguments_are_refused(spinet, mpirun):
    spinet.write("g.txt", TRIANGLE)
    other = [":", "-n", 1, spinet.path, "anneal", "g.txt", "--seed", 1]
    assert "different arguments" in mpirun(1).refusal("anneal", "g.txt", *other)


@pytest.mark.parametrize(
    ("variables", "status"),
    [
        ({"OMPI_COMM_WORLD_SIZE": "2"}, 2),
        ({"PMI_SIZE": "2"}, 2),
        ({"SLURM_STEP_NUM_TASKS": "2"}, 2),
        ({"SLURM_NTASKS": "2", "SLURM_PROCID": "0"}, 0),
        ({"OMPI_COMM_WORLD_SIZE": "1", "SLURM_STEP_NUM_TASKS": "2"}, 0),
    ],
)
def test_a_build_without_mpi_refuses_to_be_one_of_several(spinet, tmp_path, variables, status):
    spinet.write("g.txt", TRIANGLE)
    spinet.path = shutil.copy(spinet.path, tmp_path)  # away from the module
    done = spinet("anneal", "g.txt", "-o", "sides.csv", env=os.environ | variables, status=status)
    assert ("has no MPI" in done.stderr) == (status == 2) != (tmp_path / "sides.csv").exists()


def test_the_command_does_not_link_mpi(spinet):
    assert "libmpi" not in subprocess.run(["ldd", spinet.path], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def graph(spinet):
    edges = np.random.default_rng(0).integers(1, 200, (800, 2))
    return spinet.write("g.txt", "".join(f"{i} {j}\n" for i, j in edges))


@pytest.mark.parametrize(("count", "reads"), [(2, 200), (4, 200), (4, 3)])
def test_ranks_give_the_reads_of_one_process(spinet, mpirun, graph, count, reads):
    options = ("--reads", reads, "--sweeps", 20, "--top", 4, "--all", "--json")
    alone = json.loads(spinet("anneal", graph, *options).stdout)
    shared = json.loads(mpirun(count)("anneal", "-", *options, input=graph.read_text()).stdout)
    assert (alone["ranks"], shared["ranks"]) == (1, count)
    assert shared | {"ranks": 1, "seconds": alone["seconds"]} == alone


def test_the_first_rank_writes_the_files(mpirun, graph, tmp_path):
    done = mpirun(2)("anneal", graph, "--time", 0.2, "-o", "sides.csv", "--report", "page.html")
    assert done.stdout.count("on 2 ranks") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["g.txt", "page.html", "sides.csv"]


def test_a_rank_that_fails_ends_the_job_and_leaves_nothing(mpirun, tmp_path):
    (message,) = messages(mpirun(3)("anneal", "absent.txt", "-o", "sides.csv", status=2))
    assert message.startswith("spinet: rank 0: ") and "absent.txt" in message
    assert not list(tmp_path.iterdir())


def test_a_failure_ends_a_rank_that_is_stuck(spinet, mpirun, tmp_path):
    for folder in ("stuck", "failing"):
        (tmp_path / folder).mkdir()
    os.mkfifo(tmp_path / "stuck/rows.csv")  # nobody writes to it
    job = ("train", "rows.csv", "--target", "y", "-o", "model")
    stuck = mpirun(1)
    stuck.launcher += ["-wdir", tmp_path / "stuck"]
    (message,) = messages(stuck(*job, ":", "-n", 1, "-wdir", tmp_path / "failing", spinet.path, *job, status=2))
    assert "rows.csv" in message
    assert [path.name for path in tmp_path.glob("*/*")] == ["rows.csv"]


def test_ctrl_c_writes_the_best_so_far(mpirun, graph, tmp_path):
    line = mpirun(2, odls_base_sigkill_timeout=1).line("anneal", graph, "--time", 600, "-o", "best.json")
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert any("best cut" in progress for progress in process.stderr)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert json.loads((tmp_path / "best.json").read_text())["interrupted"]


def test_an_installed_command_finds_its_module(spinet, mpirun, graph, tmp_path):
    for component in ("command", "mpi"):
        install = ["cmake", "--install", spinet.path.parent, "--prefix", tmp_path, "--component", component]
        subprocess.run(install, check=True, capture_output=True)
    installed = mpirun(2)
    installed.path = tmp_path / "bin/spinet"
    assert installed.json("anneal", graph)["ranks"] == 2
