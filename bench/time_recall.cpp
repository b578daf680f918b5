// Times recall in the library: time_recall MODEL PROBES THREADS async|sync. Prints JSON.

#include <fmt/format.h>

#include <string>

#include "spinet/recall.h"
#include "timing.h"

int main(int /*argc*/, char** argv) {
  const auto model = spinet::Model::load(argv[1]);
  const spinet::Table probes = model.read(argv[2]);
  const spinet::Run run{.threads = std::stoi(argv[3])};
  const spinet::RecallOptions options{.dynamics = spinet::from_name<spinet::Dynamics>(argv[4])};
  const double seconds =
      spinet::bench::best_seconds(1, [&](std::size_t /*call*/) { spinet::recall(model, probes, options, run); });
  fmt::print("{{\"seconds\": {}}}\n", seconds);
}
