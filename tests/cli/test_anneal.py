import csv
import gzip
import io
import json
import signal
import subprocess

import numpy as np
import pytest

# Five nodes, all linked. The best cut parts {1, 2} from the rest: 3 * 2 + 3 * 3.
EDGES = [(1, 2, 1), (1, 3, 2), (1, 4, 2), (1, 5, 2), (2, 3, 3), (2, 4, 3), (2, 5, 3), (3, 4, 1), (3, 5, 1), (4, 5, 1)]
LINES = "".join(f"{i} {j} {w}\n" for i, j, w in EDGES)
GRAPH = "5 10\n" + LINES


def solve(spinet, text, *options, name="problem.txt"):
    return spinet.json("anneal", spinet.write(name, text), *options)


def cut_of(edges, state):
    return sum(w for i, j, w in edges if state[int(i) - 1] != state[int(j) - 1])


def test_a_graph_is_cut_and_the_output_says_so(spinet):
    result = solve(spinet, GRAPH, "--reads", 5)
    assert (result["objective"], result["sense"]) == ("cut", "maximize")
    assert result["best"]["cut"] == cut_of(EDGES, result["best"]["state"]) == 15
    assert len(result["cuts"]) == 5
    assert result["energies"] == [19 - 2 * cut for cut in result["cuts"]]
    done = spinet("anneal", "problem.txt")
    assert done.stdout.startswith("cut,energy,1,2,3,4,5\n15,-11,")
    assert "maximised the cut" in done.stderr
    assert "64 reads of up to 1000 sweeps" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff" + GRAPH.replace("\n", " \r\n\r\n"),
        "# a comment\nMy graph\n" + GRAPH.replace(" ", "\t").rstrip(),
        "Source,Target,Weight\n" + LINES.replace(" ", ",") + ",,\n",
        "weight,note,to,from\n" + "".join(f"{w},x,{i},{j}\n" for i, j, w in EDGES),
        GRAPH.replace(" ", ";"),
        LINES.replace(" ", ";").replace("\n", ",0\n"),
        "5 10\n" + "".join(f"{i - 1} {j - 1} {w}e0\n" for i, j, w in EDGES),
        "".join(f"{i:.3e} {j:.3e} {w:.3e}\n" for i, j, w in EDGES),
        "".join(f'"node, {i}","node, {j}",{w}\n' for i, j, w in EDGES),
        "".join(f"{i}000000000 {j}000000000 {w}\n" for i, j, w in EDGES),
        "5 12\n" + LINES.replace("2 3 3", "2 3 1\n3 2 2") + "4 4 9\n",
        gzip.compress(GRAPH.encode()),
    ],
)
def test_edge_lists_as_people_write_them(spinet, text):
    result = solve(spinet, text)
    assert (result["best"]["cut"], result["variables"]) == (15, 5)


def test_edges_without_weights_and_with_names(spinet):
    assert solve(spinet, "3 3\n1 2\n2 3\n1 3\n")["best"]["cut"] == 2
    result = solve(spinet, "a b\nb c\nc d\nd a\n", "--clamp", "c=-1")
    assert (result["names"], result["best"]["state"]) == (["a", "b", "c", "d"], [-1, 1, -1, 1])
    assert solve(spinet, "0 1 1e-3\n")["best"]["cut"] == 0.001
    assert "'=1+1" in spinet("anneal", "-", input="=1+1 b 2\n").stdout


def test_qbsolv_and_coo(spinet):
    qubo = "c two variables\np qubo 0 3 2 1\n0 0 -1\n1 1 -2\nc couplers\n0 1 5\n"
    assert solve(spinet, qubo)["best"]["energy"] == -2
    highest = solve(spinet, qubo, "--maximize", "--offset", 10)
    assert (highest["best"]["energy"], highest["sense"], highest["variables"]) == (12, "maximize", 3)
    terms = "0 0 1\n0 1 2\n1 1 -0.5\n"
    assert solve(spinet, "# vartype=SPIN\n" + terms)["best"] == {"energy": -3.5, "state": [-1, 1]}
    assert solve(spinet, "# vartype=BINARY\n# offset=2\n" + terms)["best"] == {"energy": 1.5, "state": [0, 1]}
    assert solve(spinet, terms, "--kind", "ising")["best"]["energy"] == -3.5
    assert solve(spinet, "# vartype=SPIN\n")["best"] == {"energy": 0, "state": []}


@pytest.mark.parametrize(
    "text",
    [
        "-1,3\n0,-1\n",
        "-1,1.5\n1.5,-1\n",
        "-1 3\n0 -1\n",
        "a;b\n-1;1,5\n1,5;-1\n",
        ",a,b\na,-1,3\nb,,-1\n",
    ],
)
def test_a_matrix_is_a_qubo(spinet, text):
    result = solve(spinet, text, name="q.csv")
    assert (result["best"]["energy"], sorted(result["best"]["state"])) == (-1, [0, 1])


def test_a_matrix_keeps_double_precision_in_every_form(spinet):
    matrix = np.random.default_rng(1).normal(size=(6, 6))
    states = (np.arange(64)[:, None] >> np.arange(6)) & 1
    least = np.einsum("si,ij,sj->s", states, matrix, states).min()
    np.save(spinet.folder / "q.npy", matrix)
    np.savetxt(spinet.folder / "q.txt", matrix)
    names = ",".join(map(str, range(6)))
    spinet.write(
        "pandas.csv", f",{names}\n" + "".join(f"{i},{','.join(map(str, row))}\n" for i, row in enumerate(matrix))
    )
    for name in ("q.npy", "q.txt", "pandas.csv"):
        assert spinet.json("anneal", name)["best"]["energy"] == pytest.approx(least, abs=1e-13)
    piped = spinet("anneal", "-", "--format", "matrix", "--json", input=(spinet.folder / "q.txt").read_text())
    assert json.loads(piped.stdout)["best"]["energy"] == pytest.approx(least, abs=1e-13)


def test_an_adjacency_matrix_counts_each_edge_once(spinet):
    assert solve(spinet, "0,1,1\n1,0,1\n1,1,0\n", "--kind", "maxcut")["best"]["cut"] == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2\n1 2 1\n2 4 1\n", "line 3: '4' is not among the header's 3 variables"),
        ("p qubo 0 2 0 1\n0 2 1\n", "line 2: '2' is not among"),
        ("3 3\n1 2 1\n2 3 1\n", "cut short"),
        ("3 2\n1 2 1\n2 3 heavy\n", "line 3: the weight 'heavy'"),
        ("3 2\n1 2 1\n2 3 nan\n", "line 3: the weight 'nan'"),
        ("3 2\n1 2 1\n2 3\n", "line 3: expected two variables and a weight"),
        ("3 2\n1 2 1,500\n2 3 1\n", "decimals or thousands"),
        ("-1 0.5 2\n0.5 1 3\n", "line 1: '-1' is neither"),
        ("0 0 1\n0 1 2\n", "--kind qubo"),
        ("1,2,1\n2,3,5\n1,3,1\n", "--format edges"),
        ("1,2,3,4\n5,6,7,8\n", "must be square"),
        ("1,2,3,4\n5,,7,8\n1,2,3,4\n5,6,7,8\n", ": entry 2 is missing"),
        ("99999999999 1\n1 2 1\n", "the limit is"),
        ("", "empty"),
    ],
)
def test_bad_problems_are_refused_with_the_cause(spinet, text, message):
    assert message in spinet.refusal("anneal", spinet.write("bad.txt", text))


def test_output_is_a_start_for_the_next_run(spinet):
    spinet.write("g.txt", GRAPH)
    assert "best cut 15" in spinet("anneal", "g.txt", "--top", 8, "-o", "top.csv").stdout
    rows = [
        [int(cell) for cell in row]
        for row in list(csv.reader(io.StringIO((spinet.folder / "top.csv").read_text())))[1:]
    ]
    assert len({tuple(spin * row[2] for spin in row[2:]) for row in rows}) == 8  # a mirror image is the same cut
    assert all(row[0] == cut_of(EDGES, row[2:]) for row in rows)
    again = spinet.json(
        "anneal", "g.txt", "--start", "top.csv", "--reads", 8, "--sweeps", 0, "--descent", "no", "--all"
    )
    assert again["states"] == [row[2:] for row in rows]
    assert spinet.json("anneal", "g.txt", "--start", "-1,-1,1,1,1", "--sweeps", 0)["best"]["state"] == [-1, -1, 1, 1, 1]
    assert "not '0'" in spinet.refusal("anneal", "g.txt", "--start", "0,10")
    assert "also an input" in spinet.refusal("anneal", "g.txt", "-o", "g.txt")


def test_budgets(spinet):
    assert solve(spinet, GRAPH, "--target", 15)["reached_target"]
    missed = solve(spinet, GRAPH, "--target", 16, "--time", 0.05)
    assert (missed["reached_target"], missed["best"]["cut"], missed["reads"]) == (False, 15, len(missed["cuts"]))
    assert solve(spinet, GRAPH, "--time", 0.05, "--sweeps", 10)["sweeps"] <= 10
    assert solve(spinet, GRAPH, "--time", 0.05, "--reads", 7)["reads"] == 7
    assert solve(spinet, GRAPH, "--temperature", "4,3,2,1")["sweeps"] == 4


def test_ctrl_c_prints_the_best_so_far(spinet):
    command = [spinet.path, "anneal", spinet.write("g.txt", GRAPH), "--time", "600", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        progress = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert "best cut 15" in progress
    assert (result["interrupted"], result["best"]["cut"]) == (True, 15)


@pytest.mark.parametrize(("name", "best"), [("G1.txt", 11624), ("G11.txt", 564), ("G48.txt", 6000), ("G70.txt", 9590)])
def test_public_graphs(spinet, data, name, best):
    result = spinet.json("anneal", data / "ising" / name, "--target", best, "--time", 60)
    assert (
        cut_of(np.loadtxt(data / "ising" / name, skiprows=1), result["best"]["state"]) == result["best"]["cut"] >= best
    )


def test_public_qubo(spinet, data):
    assert spinet.json("anneal", data / "ising/bqp500_1.qubo", "--maximize")["best"]["energy"] == 116586


@pytest.mark.parametrize("text", ["2 1 0\n0 3 -6\n0 0 1\n", "0 1 -2\n1 0 3\n-2 3 0\n", "0 1 2\n1 0 3\n2 3 0\n"])
def test_a_typed_matrix_of_three_is_never_taken_for_edges(spinet, text):
    path = spinet.write("typed.txt", text)
    done = spinet("anneal", path, "--json", status=0 if "\n-" in text else 2)
    assert "--format matrix" in done.stderr or len(json.loads(done.stdout)["best"]["state"]) == 3
