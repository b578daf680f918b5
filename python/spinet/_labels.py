"""Class labels of any type, as codes for the engine and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from . import _spinet
from ._tables import Array, Data, factorize, is_gap

_MOST_COUNTED = 1 << 16


def encode(y: Data) -> tuple[Array, Array]:
    """The sorted classes and each row's place among them: `np.unique`, without sorting the rows where it can."""
    y = column_or_1d(y, warn=True)
    if y.dtype.kind in "iu" and len(y) > 0 and y.min() >= 0 and y.max() < _MOST_COUNTED:
        is_present = np.bincount(y.astype(np.intp, copy=False)) > 0
        classes = np.flatnonzero(is_present).astype(y.dtype)
        return classes, y if is_present.all() else (np.cumsum(is_present, dtype=np.int32) - 1)[y]
    if y.dtype.kind in "OU":
        codes, distinct = factorize(y.tolist())
        if any(map(is_gap, distinct)):
            raise _spinet.InputError("y has gaps (NaN or None); leave those rows out")
        if not all(isinstance(label, str) for label in distinct):
            raise _spinet.InputError("Unknown label type: y holds objects other than strings; give it a plain dtype")
        classes, places = np.unique(np.array(distinct, y.dtype), return_inverse=True)
        return classes, places[codes]
    classes, codes = np.unique(y, return_inverse=True)
    if y.dtype.kind == "f" and not np.isfinite(classes).all():
        raise _spinet.InputError("Input y contains NaN or infinity; leave those rows out")
    if y.dtype.kind == "f" and (classes != np.floor(classes)).any():
        raise _spinet.InputError("Unknown label type: continuous. Classes are whole numbers or text; try a regressor")
    return classes, codes


def places_in(classes: Array, labels: Array) -> Array:
    places = {label: place for place, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels.tolist() if label not in places]:
        raise _spinet.InputError(f"y has the labels {unknown[:10]}, which are not in classes: {classes.tolist()[:10]}")
    return np.array([places[label] for label in labels.tolist()], np.int32)


def spell(classes: Array) -> list[str]:
    return [str(label) for label in classes.tolist()]


def respell(by_label: Mapping[Any, float], classes: Array) -> dict[Any, float]:
    """Equal labels may be spelt differently, as 1 and True are."""
    spelling = dict(zip(classes.tolist(), spell(classes), strict=True))
    return {spelling.get(label, label): value for label, value in by_label.items()}


def parse(labels: Sequence[str]) -> Array:
    """The labels of a model file: numbers or booleans where that loses nothing, and else text."""
    if set(labels) <= {"False", "True"}:
        return np.array([label == "True" for label in labels])
    for kind in (int, float):
        try:
            values = np.array([kind(label) for label in labels])
        except ValueError:
            continue
        if spell(values) == list(labels) and values.dtype.kind in "if" and np.isfinite(values).all():
            return values
    return np.array(labels)
