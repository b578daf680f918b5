"""One row through exported C, built as a user would build it, beside FANN with the same layers."""

import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, SPINET, report, run_json
from mlp_cases import CASES
from suite_mlp import train, write_rows

TIMER = """
#include <stdio.h>
#include <time.h>
#include "model.h"

int main(void) {
  enum { ROWS = 1024, CALLS = 50000 };
  static double rows[ROWS * MODEL_INPUTS];
  int (*volatile predict)(const double *, float *) = model_predict;
  float out[MODEL_OUTPUTS];
  double best = 1;
  for (int i = 0; i < ROWS * MODEL_INPUTS; ++i) rows[i] = 2 * sin((double)i * i);
  for (int round = 0; round < 7; ++round) {
    const clock_t start = clock();
    for (int call = 0; call < CALLS; ++call) predict(rows + call % ROWS * MODEL_INPUTS, out);
    best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC / CALLS);
  }
  printf("%g", best);
}
"""

# The flags, the export's options, and the target.
BUILDS = [(["-O2"], [], 3), (["-O2", "-march=native"], [], None), (["-O2"], ["--quantize", "int8"], None)]


def main() -> None:
    case = CASES[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = folder / "model.spinet"
        train(case, write_rows(case, folder), model, 1, 3)
        fann = run_json(BUILD / "bench" / "time_predict", model)["fann_row"]
        (folder / "timer.c").write_text(TIMER)
        for flags, options, target in BUILDS:
            size = run_json(SPINET, "export", model, *options, "-o", folder / "model.h", "--json", "--quiet")
            subprocess.run(["cc", "-std=c99", *flags, "timer.c", "-lm", "-o", "timer"], cwd=folder, check=True)
            seconds = run_json(folder / "timer")
            detail = f"{seconds * 1e9:.0f} ns, FANN {fann * 1e9:.0f} ns, {size['flash_bytes']} bytes of flash"
            report(f"C, {case.name.split(',')[0]}, {' '.join(flags + options[1:])}", fann / seconds, target, detail)
