"""Small made-up files under the names that the manual's examples use."""

import gzip
import struct

import numpy as np
import pandas as pd

LETTERS = {
    "X": ["#...#", ".#.#.", "..#..", ".#.#.", "#...#"],
    "O": [".###.", "#...#", "#...#", "#...#", ".###."],
    "T": ["#####", "..#..", "..#..", "..#..", "..#.."],
    "L": ["#....", "#....", "#....", "#....", "#####"],
}


def customers(random, rows):
    tenure = random.integers(1, 72, rows)
    monthly = random.uniform(20, 110, rows).round(2)
    contract = random.choice(["Month-to-month", "One year", "Two year"], rows)
    leaves = (contract == "Month-to-month") & (monthly - tenure > 10)
    columns = {"tenure": tenure, "MonthlyCharges": monthly, "Contract": contract, "TotalCharges": tenure * monthly}
    return pd.DataFrame(columns | {"Churn": np.where(leaves, "Yes", "No")})


def messages(random, rows):
    words = {"spam": "claim your free prize now and win cash", "ham": "see you at home for lunch later"}
    labels = random.choice(list(words), rows)
    return "".join(f"{label}\t{' '.join(random.choice(words[label].split(), 8))}\n" for label in labels)


def write_images(folder, name, random, rows):
    labels = random.integers(10, size=rows, dtype=np.uint8)
    pixels = (random.random((rows, 10, 10)) < 0.05).astype(np.uint8) * 255
    pixels[np.arange(rows), labels] = 255
    header = struct.pack(">4I", 0x803, rows, 10, 10)
    (folder / f"{name}-images-idx3-ubyte.gz").write_bytes(gzip.compress(header + pixels.tobytes()))
    (folder / f"{name}-labels-idx1-ubyte.gz").write_bytes(
        gzip.compress(struct.pack(">2I", 0x801, rows) + labels.tobytes())
    )


def grids(names):
    return "\n".join("\n".join([name, *LETTERS[name]]) + "\n" for name in names)


def write_all(folder):
    random = np.random.default_rng(0)
    for name in ["churn", "new", "more", "test", "held-out", "part-1", "part-2"]:
        customers(random, 300).to_csv(folder / f"{name}.csv", index=False)
    houses = pd.DataFrame({"area": random.uniform(40, 200, 50).round(), "rooms": random.integers(1, 7, 50)})
    houses.assign(price=3000 * houses["area"] + 5000 * houses["rooms"]).to_csv(folder / "houses.csv", index=False)
    party = random.choice(["democrat", "republican"], 200)
    votes = {name: np.where((party == "democrat") ^ (random.random(200) < 0.1), "y", "n") for name in ["tax", "aid"]}
    pd.DataFrame({"party": party} | votes).to_csv(folder / "votes.csv", index=False)
    write_images(folder, "train", random, 200)
    write_images(folder, "t10k", random, 50)
    ring = "6 6\n" + "".join(f"{i + 1} {(i + 1) % 6 + 1} 1\n" for i in range(6))
    texts = {
        "messages.tsv": messages(random, 200),
        "new.tsv": messages(random, 5),
        "more.tsv": messages(random, 50),
        "absent.csv": "party,tax,aid\n,y,y\nrepublican,,n\n",
        "gate.csv": "a,b,y\n0,0,1\n0,1,1\n1,0,1\n1,1,0\n",
        "letters.txt": grids("XOT"),
        "more.txt": grids("L"),
        "probes.txt": "#..?#\n.#.#.\n..#..\n.#.#.\n....#\n",
        "G1.txt": ring,
        "G22.txt": ring,
        "problem.qubo": "p qubo 0 2 2 1\n0 0 -1\n1 1 -1\n0 1 3\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
