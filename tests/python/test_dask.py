"""The example of a search on a Dask cluster, here on loopback."""

import os
import runpy
from pathlib import Path
from unittest import mock

import joblib
import numpy as np
from distributed import get_task_stream

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/dask_search.py"


@mock.patch.dict(os.environ)  # Dask sets its workers' thread limits in this process too
def test_a_search_on_a_cluster_gives_the_local_scores_on_one_thread_a_fit():
    def engine_threads():
        import threadpoolctl

        import spinet  # noqa: F401

        return [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "spinet"]

    example = runpy.run_path(str(EXAMPLE))
    with joblib.parallel_config(backend="sequential"):
        local = example["search_digits"]()
    with example["connect"](None) as client, joblib.parallel_config(backend="dask"), get_task_stream() as tasks:
        spread = example["search_digits"]()
        assert list(client.run(engine_threads).values()) == [[1], [1]]
    assert any("fit_and_score" in str(task["key"]) for task in tasks.data)
    np.testing.assert_array_equal(spread.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"])
    assert spread.best_score_ > 0.9
