#include "spinet/recall.h"

namespace spinet {

std::vector<Option> options_of(RecallOptions& o) {
  return {
      option("noise", "P", o.noise, "First flip each pixel with this probability, such as 0.1"),
      option("dynamics", o.dynamics, "Update one pixel at a time (default), or all at once"),
      option("temperature", "T", o.temperature, "Shake each state by Gibbs sweeps before it settles"),
      option("sweeps", "N", o.sweeps, "Gibbs sweeps for each probe"),
      option("steps", "N", o.steps, "Stop after N updates, settled or not"),
      option("candidates", "N", o.candidates, "Stored patterns to list for each probe (default 5)"),
  };
}

}  // namespace spinet
