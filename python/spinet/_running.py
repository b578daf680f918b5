"""What every call into the engine shares: threads, seeds, the spelling of options, notices and messages."""

import itertools
import logging
import numbers
import os
import re
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import joblib
import numpy as np
import threadpoolctl
from sklearn.utils import check_random_state

from . import _spinet

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None

COLUMN_KINDS = ("numbers", "categories", "dates", "text", "ignore")

_ASKED_THREADS = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
_log = logging.getLogger("spinet")


class SpinetWarning(UserWarning):
    """Something about the data or the model that may make the answers worse than expected."""


class _ThreadLimit(threadpoolctl.LibController):
    """Lets `threadpoolctl.threadpool_limits` reach the engine. joblib limits its workers through OMP_NUM_THREADS."""

    user_api = internal_api = "spinet"
    filename_prefixes = ("_spinet",)
    check_symbols = ("PyInit__spinet",)
    threads = int(_ASKED_THREADS) if _ASKED_THREADS.isdigit() else 0

    def get_num_threads(self) -> int:
        return _ThreadLimit.threads or int(joblib.cpu_count())

    def set_num_threads(self, num_threads: int) -> None:
        _ThreadLimit.threads = num_threads

    def get_version(self) -> str:
        return _spinet.version()


threadpoolctl.register(_ThreadLimit)


def thread_count(n_jobs: int | None) -> int:
    """The engine's count, in which 0 is every core."""
    if n_jobs is None or n_jobs == -1:
        return _ThreadLimit.threads
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise _spinet.InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, int(joblib.cpu_count()) + 1 + n_jobs)


def _seed(random_state: Seed) -> int:
    if random_state is None:
        return 0
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**64:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**32, dtype=np.int64))


def _spell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return _spell([f"{key}={item}" for key, item in value.items()])
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(str(item).replace(",", "\\,") for item in value)
    return str(value)


def spell(options: Mapping[str, Any]) -> dict[str, str]:
    """Options as the command line has them. None leaves the choice to the engine."""
    return {name.replace("_", "-"): _spell(value) for name, value in options.items() if value is not None}


def _in_python(message: str, names: Mapping[str, str] | None) -> str:
    parameters = {option: f"options[{option!r}]" for option in (*COLUMN_KINDS, "date-order", "max-categories")}
    parameters |= {option: parameter for parameter, option in (names or {}).items()}
    return re.sub(r"(?<![\w'-])--([a-z][a-z\d-]*)", lambda m: parameters.get(m[1], m[1].replace("-", "_")), message)


def _depth_of_caller() -> int:
    """A warning points at the first line outside this package."""
    modules = (frame.f_globals.get("__name__", "").split(".")[0] for frame, _ in traceback.walk_stack(sys._getframe()))
    return sum(1 for _ in itertools.takewhile({"spinet", "contextlib"}.__contains__, modules))


@contextmanager
def running(
    random_state: Seed = None,
    n_jobs: int | None = None,
    *,
    names: Mapping[str, str] | None = None,
    verbose: bool = False,
    warn: bool = True,
    batch: bool = False,
) -> Iterator[_spinet.Job]:
    """A job whose messages name parameters, not the command's options. `names` maps the former to the latter.

    With `warn`, every notice becomes a warning; without, only those about the model's worth or a lost column.
    One `batch` of many says nothing about the model's worth.
    """

    job = _spinet.Job(_seed(random_state), thread_count(n_jobs), print if verbose else None)
    try:
        yield job
    except (_spinet.InputError, _spinet.Error) as error:
        error.args = (_in_python(str(error), names),)
        raise
    for notice in (_in_python(notice, names) for notice in job.notices):
        if warn or notice.lower().startswith("left out" if batch else ("left out", "warning: ")):
            warnings.warn(re.sub("^[Ww]arning: ", "", notice), SpinetWarning, stacklevel=_depth_of_caller())
        else:
            (print if verbose else _log.info)(notice)
