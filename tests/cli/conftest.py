import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

COMMAND = Path(os.environ.get("SPINET_COMMAND", Path(__file__).resolve().parents[2] / "build/release/spinet"))

HAS_MPI = shutil.which("mpirun") and (COMMAND.parent / "spinet-mpi.so").exists()


def mpirun_line(count, **changes):
    launcher = "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 120"
    # Shared memory and loopback alone. That also saves the search for network cards, and a pause before each kill.
    settings = {"pml": "ob1", "btl": "self,vader", "oob_tcp_if_include": "lo", "odls_base_sigkill_timeout": 0}
    words = [str(word) for name, value in (settings | changes).items() for word in ("--mca", name, value)]
    return [*launcher.split(), *words, "-n", str(count)]


class Spinet:
    """Runs the command in a scratch folder."""

    path = COMMAND

    def __init__(self, folder, launcher=()):
        self.folder = folder
        self.launcher = launcher

    def line(self, *args):
        return [*map(str, self.launcher), self.path, *map(str, args)]

    def __call__(self, *args, status=0, **options):
        done = subprocess.run(self.line(*args), cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *args):
        return json.loads(self(*args, "--json").stdout)

    def refusal(self, *args):
        """The message of a run that must end as bad input."""
        return self(*args, status=2).stderr

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


@pytest.fixture
def spinet(tmp_path):
    return Spinet(tmp_path)


@pytest.fixture
def mpirun(tmp_path):
    """`mpirun(4)` is like the fixture `spinet`, with the command as four ranks. A hang ends as a failure."""
    if not HAS_MPI:
        pytest.skip("needs Open MPI's mpirun, and a build with MPI")
    return lambda count, **changes: Spinet(tmp_path, mpirun_line(count, **changes))


@pytest.fixture(scope="session")
def data():
    if "SPINET_DATA" not in os.environ:
        pytest.skip("set SPINET_DATA to the folder of public data")
    return Path(os.environ["SPINET_DATA"]).resolve()
