#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

#include "core/function_ref.h"
#include "spinet/run.h"

namespace spinet {

/// `run_with_threads` for a job that has no best result so far. Between the tasks of its parallel loops it throws once
/// `run` asks to stop and, if it has lasted long, reports `status` as its progress.
void run_watched(const Run& run, std::string_view status, FunctionRef<void()> job);

/// The same for a job with a result.
template <class Job>
auto watched(const Run& run, std::string_view status, const Job& job) {
  std::optional<std::invoke_result_t<Job>> result;
  run_watched(run, status, [&] { result.emplace(job()); });
  return std::move(*result);
}

}  // namespace spinet
