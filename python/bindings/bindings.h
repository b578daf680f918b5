#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <vector>

#include "spinet/option.h"
#include "spinet/run.h"
#include "spinet/table.h"
#include "spinet/tensor.h"

namespace spinet::python {

namespace nb = nanobind;

template <class T, std::size_t kRank = 1>
using ArrayOf = nb::ndarray<const T, nb::ndim<kRank>, nb::c_contig, nb::device::cpu>;

/// Hands the values over to NumPy, without a copy.
template <class T>
nb::object to_numpy(std::vector<T> values, const std::vector<std::size_t>& shape) {
  values.reserve(1);  // NumPy wants an address for an empty array too
  auto* kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return nb::ndarray<nb::numpy, T>(kept->data(), shape.size(), shape.data(), owner).cast();
}

template <class T>
nb::object to_numpy(std::vector<T> values) {
  const std::size_t size = values.size();
  return to_numpy(std::move(values), {size});
}

nb::object to_numpy(Tensor tensor);

/// Sets each option by its name on the command line. Refuses a name that none of `known` has.
void set_options(const std::vector<Option>& known, const Settings& given);

/// A `Run` for Python: it frees the GIL, gathers the notices, and stops at Ctrl-C.
class Job {
 public:
  /// `on_progress` is None, or takes a line of text.
  Job(std::uint64_t seed, int threads, nb::object on_progress);

  /// Returns `work(run)`, or raises what a signal handler raised meanwhile.
  template <class Work>
  auto operator()(const Work& work) {
    try {
      auto result = [&] {
        const nb::gil_scoped_release released;
        return work(run_);
      }();
      if (!raised_) return result;
    } catch (...) {
      if (!raised_) throw;
    }
    std::rethrow_exception(raised_);
  }

  std::vector<std::string> notices;

 private:
  void attend(const Progress& progress);

  Run run_;
  nb::object on_progress_;
  std::atomic<bool> stop_ = false;
  std::exception_ptr raised_;
  std::chrono::steady_clock::time_point next_look_;
};

/// The view of a matrix of bytes, floats or doubles whose rows are contiguous; an empty block for anything else.
Block view_of(const Py_buffer& buffer);

void bind_table(nb::module_& module);
void bind_model(nb::module_& module);
void bind_queries(nb::module_& module);
void bind_anneal(nb::module_& module);
void bind_boltzmann(nb::module_& module);

}  // namespace spinet::python
