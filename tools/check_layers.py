"""Fails where an include points against the direction of the layers, or a library is used outside its layer."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Each layer may include the public headers, itself, these layers and whatever they may include.
BELOW = {
    "core": [],
    "kernels": ["core"],
    "data": ["kernels"],
    "formats": ["data"],
    "train": ["kernels"],
    "spin": ["kernels"],
    "models": ["train", "spin"],
    "stream": ["formats", "train"],
    "pipeline": ["models", "stream"],
    "export": ["pipeline"],
    "report": ["pipeline"],
}
ONLY_USER = {"hwy": "kernels", "oneapi": "core", "tbb": "core", "CLI": "cli"}
INCLUDE = re.compile(r'^#include ["<](\w+)/', re.MULTILINE)


def reachable(layer: str) -> set[str]:
    return {layer}.union(*(reachable(lower) for lower in BELOW.get(layer, [])))


def faults(path: Path, layer: str) -> Iterator[str]:
    for folder in INCLUDE.findall(path.read_text()):
        wrong_way = folder in BELOW and folder not in reachable(layer)
        wrong_user = ONLY_USER.get(folder, layer) != layer
        not_standard = layer == "include" and folder != "spinet"
        if wrong_way or wrong_user or not_standard:
            yield f"{path.relative_to(ROOT)}: {layer} may not include {folder}/"


def main() -> None:
    folders = [ROOT / "include", ROOT / "cli", ROOT / "examples", ROOT / "python", *(ROOT / "src").iterdir()]
    sources = [(path, folder.name) for folder in folders for glob in ("*.h", "*.cpp") for path in folder.rglob(glob)]
    if found := [fault for path, layer in sources for fault in faults(path, layer)]:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
