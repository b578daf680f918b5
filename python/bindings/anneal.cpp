#include "spinet/anneal.h"

#include <nanobind/stl/filesystem.h>

#include "bindings.h"
#include "spinet/error.h"

namespace spinet::python {
namespace {

void build_problem(Problem* problem, std::string_view kind, std::size_t variables, const ArrayOf<std::uint32_t>& first,
                   const ArrayOf<std::uint32_t>& second, const ArrayOf<double>& weights, double offset) {
  if (first.size() != weights.size() || second.size() != weights.size()) throw InputError("a term needs two variables");
  std::vector<Term> terms(weights.size());
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = {first(i), second(i), weights(i)};
  new (problem) Problem{from_name<ProblemKind>(kind), variables, std::move(terms), offset};
}

Problem read_problem_file(const std::filesystem::path& path, const Settings& settings, Job& job) {
  ProblemOptions options;
  set_options(options_of(options), settings);
  return job([&](const Run& run) { return read_problem(path, options, run); });
}

/// The fields of `spinet.AnnealResult`.
nb::dict anneal_problem(const Problem& problem, const Settings& settings, const ArrayOf<std::int8_t, 2>& starts,
                        const std::map<std::size_t, int>& clamps, Job& job) {
  AnnealOptions options{.all = true};
  set_options(options_of(options), settings);
  for (std::size_t r = 0; r < starts.shape(0); ++r) {
    options.starts.emplace_back(starts.data() + r * starts.shape(1), starts.data() + (r + 1) * starts.shape(1));
  }
  for (const auto& [variable, value] : clamps) options.clamps.push_back({variable, value});
  AnnealResult result = job([&](const Run& run) { return anneal(problem, options, run); });

  std::vector<std::int8_t> states;
  states.reserve(result.states.size() * problem.variables);
  for (const Assignment& state : result.states) states.insert(states.end(), state.begin(), state.end());
  nb::dict fields;
  fields["state"] = to_numpy(std::move(result.best.state));
  fields["energy"] = result.best.energy;
  fields["cut"] = result.best.cut;
  fields["states"] = to_numpy(std::move(states), {result.states.size(), problem.variables});
  fields["energies"] = to_numpy(std::move(result.energies));
  fields["cuts"] = result.best.cut ? to_numpy(std::move(result.cuts)) : nb::none();
  fields["sweeps"] = result.sweeps;
  fields["temperatures"] = nb::make_tuple(result.first_temperature, result.last_temperature);
  fields["optimal"] = result.optimal;
  fields["reached_target"] = result.reached_target;
  fields["seconds"] = result.seconds;
  return fields;
}

}  // namespace

void bind_anneal(nb::module_& module) {
  nb::class_<Problem>(module, "Problem")
      .def("__init__", build_problem)
      .def_static("read", read_problem_file)
      .def_ro("variables", &Problem::variables)
      .def_ro("names", &Problem::names)
      .def_ro("first_number", &Problem::first_number);
  module.def("anneal", anneal_problem);
}

}  // namespace spinet::python
