"""A search over a net's parameters, with the fits spread over a Dask cluster.

Usage: python dask_search.py [SCHEDULER_ADDRESS]

Without an address it starts a cluster on this machine. Every worker needs spinet, in the version that is used here.
"""

import sys

import joblib
from distributed import Client
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV

import spinet


def search_digits() -> GridSearchCV:
    """Plain scikit-learn: joblib's present backend decides where the fits run."""
    net = spinet.MLPClassifier(recipe="plain", solver="adam", max_iter=20)
    grid = {"hidden_layer_sizes": [(16,), (64,)], "learning_rate_init": [0.001, 0.01]}
    return GridSearchCV(net, grid, cv=3, n_jobs=-1).fit(*load_digits(return_X_y=True))


def connect(address: str | None) -> Client:
    if address:
        return Client(address)
    # Dask runs a fit on each thread of a worker, and starts workers with OMP_NUM_THREADS=1, which spinet honours.
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main() -> None:
    with connect(sys.argv[1] if len(sys.argv) > 1 else None), joblib.parallel_config(backend="dask"):
        search = search_digits()
    for parameters, score in zip(search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True):
        print(f"{score:.4f}  {parameters}")
    print("best:", search.best_params_)


if __name__ == "__main__":
    main()
