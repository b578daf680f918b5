import json
import os
import subprocess
from pathlib import Path

import pytest

COMMAND = Path(os.environ.get("SPINET_COMMAND", Path(__file__).resolve().parents[2] / "build/release/spinet"))


class Spinet:
    """Runs the command in a scratch folder."""

    path = COMMAND

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *args, status=0, **options):
        done = subprocess.run([COMMAND, *map(str, args)], cwd=self.folder, capture_output=True, text=True, **options)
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


@pytest.fixture(scope="session")
def data():
    if "SPINET_DATA" not in os.environ:
        pytest.skip("set SPINET_DATA to the folder of public data")
    return Path(os.environ["SPINET_DATA"]).resolve()
