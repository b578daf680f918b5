"""Runs the examples of the README and the manual, each page's in order, among made-up files."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import manual_files
import pytest
from conftest import COMMAND, HAS_MPI, mpirun_line

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INSTALLING = ("./dev", "pip ", "git ", "conda ")  # the rest of CI runs those
ENVIRONMENT = os.environ | {
    "PATH": f"{COMMAND.parent}:{os.environ['PATH']}",
    "PYTHONPATH": str(COMMAND.parent / "python"),
}


def run(*line, folder):
    done = subprocess.run(line, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{line[-1]}\n{done.stderr}"
    return done.stdout


def run_shell(script, folder):
    lines = [line for line in script.splitlines() if not line.startswith(INSTALLING)]
    lines = [line for line in lines if ".checkpoint" not in line]  # that needs a killed run, as test_scale.py has
    if not HAS_MPI:
        lines = [line for line in lines if not line.startswith("mpirun")]
    return run(
        "bash", "-euc", "\n".join(lines).replace("mpirun -n 4 --bind-to none", " ".join(mpirun_line(4))), folder=folder
    )


def on_terminal(command, folder):
    return run("script", "-qec", f"{command} 2>/dev/null", "/dev/null", folder=folder)


def run_console(session, folder):
    """`$ cat FILE` shows an input. Any other command must print what stands below it, if anything does."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        if command.startswith("cat "):
            (folder / command.split()[1]).write_text(shown)
        else:
            printed = run_shell(command, folder)
            assert not shown or shown.split() in (printed.split(), on_terminal(command, folder).split())


def as_function(code, name):
    """The block's includes, and the rest as the body of a function."""
    includes = re.findall(r"^#include.*\n", code, re.MULTILINE)
    body = re.sub(r"^#include.*\n|^int main\(\) ", "", code, flags=re.MULTILINE)
    return f"{''.join(includes)}static void {name}(void) {{\n{body}}}\n"


def blocks_of(page, language):
    return [code for tag, code in BLOCK.findall(page.read_text()) if tag == language]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    manual_files.write_all(folder)
    run_shell("spinet train churn.csv --target Churn -o churn.spinet", folder)
    return folder


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """All C++ examples in one program, which runs those of the page that it is given."""
    folder = tmp_path_factory.mktemp("program")
    functions, calls = ["#include <spinet/spinet.h>\n"], []
    for page in PAGES:
        for code in blocks_of(page, "cpp"):
            calls.append(f'if (argv[1] == std::string("{page.name}")) example{len(calls)}();\n')
            functions.append(as_function(code, f"example{len(calls) - 1}"))
    (folder / "all.cpp").write_text(f"{''.join(functions)}int main(int, char** argv) {{\n{''.join(calls)}}}\n")
    library = [f"-L{COMMAND.parent}", f"-Wl,-rpath,{COMMAND.parent}", "-lspinet"]
    run(
        os.environ.get("CXX", "c++"),
        "-std=c++20",
        f"-I{ROOT / 'include'}",
        "all.cpp",
        *library,
        "-o",
        "all",
        folder=folder,
    )
    return folder / "all"


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name)
def test_the_examples_run(page, files, program, tmp_path):
    folder = shutil.copytree(files, tmp_path / "page")
    for language, code in BLOCK.findall(page.read_text()):
        assert language in {"sh", "console", "python", "cpp", "c", "cmake", "text"}
        if language == "sh":
            run_shell(code, folder)
        elif language == "console":
            run_console(code, folder)
        elif language == "c":
            (folder / "example.c").write_text(as_function(code, "example") + "int main(void) { example(); }\n")
            run_shell("cc example.c -lm -o example && ./example", folder)
    if python := blocks_of(page, "python"):
        run(sys.executable, "-c", "\n".join(python), folder=folder)
    run(program, page.name, folder=folder)


@pytest.mark.parametrize("name", ["mlp", "bayes", "linear", "hopfield", "boltzmann", "anneal"])
def test_model_pages_have_one_shape(name):
    headings = re.findall(r"^## (.*)", (ROOT / f"docs/{name}.md").read_text(), re.MULTILINE)
    assert headings == ["When to use it", "The mathematics", "Example", "Options", "Limits"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        path = page.parent / target if target else page
        assert target.startswith("http") or path.exists()
        if anchor and not target.startswith("http"):
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
