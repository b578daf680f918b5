#include <algorithm>

#include "bindings.h"
#include "spinet/error.h"

namespace spinet::python {

nb::object to_numpy(Tensor tensor) {
  return std::visit([&](auto& values) { return to_numpy(std::move(values), tensor.shape); }, tensor.values);
}

void set_options(const std::vector<Option>& known, const Settings& given) {
  for (const auto& [name, value] : given) {
    const auto option = std::ranges::find(known, name, &Option::name);
    if (option == known.end()) throw InputError("there is no option '" + name + "'");
    try {
      option->set(value);
    } catch (const InputError& error) {
      throw InputError("--" + name + ": " + error.what());
    }
  }
}

Job::Job(std::uint64_t seed, int threads, nb::object on_progress)
    : run_{.seed = seed,
           .threads = threads,
           .stop = &stop_,
           .on_notice = [this](std::string_view text) { notices.emplace_back(text); },
           .on_progress = [this](const Progress& progress) { attend(progress); }},
      on_progress_(std::move(on_progress)) {}

void Job::attend(const Progress& progress) {
  constexpr std::chrono::milliseconds kPause(100);  // taking the GIL from a busy thread costs 5 ms
  const auto now = std::chrono::steady_clock::now();
  if (raised_ || (now < next_look_ && on_progress_.is_none())) return;
  next_look_ = now + kPause;
  const nb::gil_scoped_acquire acquired;
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!on_progress_.is_none()) on_progress_(progress.status);
  } catch (const nb::python_error&) {
    raised_ = std::current_exception();
    stop_ = true;
  }
}

}  // namespace spinet::python

NB_MODULE(_spinet, module) {
  using namespace spinet;
  using namespace spinet::python;
  nb::set_leak_warnings(false);  // a model that some cache still holds at exit is no leak
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  module.def("version", version);
  module.def("simd_level", simd_level, "The instruction set that the kernels use, such as 'AVX2'.");
  nb::class_<Job>(module, "Job")
      .def(nb::init<std::uint64_t, int, nb::object>(), nb::arg("seed"), nb::arg("threads"),
           nb::arg("on_progress") = nb::none())
      .def_ro("notices", &Job::notices);
  bind_table(module);
  bind_model(module);
  bind_queries(module);
  bind_anneal(module);
  bind_boltzmann(module);
}
