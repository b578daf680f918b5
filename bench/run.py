"""Runs benchmark suites beside their peers: run.py [SUITE ...]. A suite is a file suite_NAME.py with a `main`."""

import importlib
import sys
from pathlib import Path

from harness import MissingDataError


def main() -> None:
    known = sorted(path.stem.removeprefix("suite_") for path in Path(__file__).parent.glob("suite_*.py"))
    chosen = sys.argv[1:] or known
    if unknown := set(chosen) - set(known):
        sys.exit(f"no suite is called {', '.join(unknown)}; choose from {', '.join(known)}")
    for name in chosen:
        print(f"\n== {name}", flush=True)
        try:
            importlib.import_module(f"suite_{name}").main()
        except MissingDataError as reason:
            print(f"skipped: {reason}")


if __name__ == "__main__":
    main()
