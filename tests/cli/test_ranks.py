"""The command under mpirun: who speaks, and how a job ends."""

import os
import shutil
import subprocess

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
