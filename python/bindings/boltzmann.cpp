#include "spinet/boltzmann.h"

#include "bindings.h"

namespace spinet::python {
namespace {

Table sample_rows(const Model& model, const Settings& settings, Job& job) {
  SampleOptions options;
  set_options(options_of(options), settings);
  return job([&](const Run& run) { return sample(model, options, run); });
}

nb::tuple couplings_of(const Model& model) {
  std::vector<std::int64_t> first;
  std::vector<std::int64_t> second;
  std::vector<double> weights;
  for (const Coupling& coupling : couplings(model)) {
    first.push_back(static_cast<std::int64_t>(coupling.first));
    second.push_back(static_cast<std::int64_t>(coupling.second));
    weights.push_back(coupling.weight);
  }
  return nb::make_tuple(to_numpy(std::move(first)), to_numpy(std::move(second)), to_numpy(std::move(weights)));
}

}  // namespace

void bind_boltzmann(nb::module_& module) {
  module.def("sample", sample_rows);
  module.def("fill", [](const Model& model, const Table& probes, Job& job) {
    return job([&](const Run& run) { return fill(model, probes, run).table; });
  });
  module.def("log_likelihoods", [](const Model& model, const Table& table, Job& job) {
    return to_numpy(job([&](const Run& run) { return log_likelihoods(model, table, run); }));
  });
  module.def("unit_names", unit_names);
  module.def("couplings", couplings_of);
}

}  // namespace spinet::python
