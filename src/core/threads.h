#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <type_traits>

#include "core/function_ref.h"

namespace spinet {

/// Runs `job` on the calling thread, with its parallel loops limited to `threads`. 0 keeps the present limit.
void run_with_threads(int threads, FunctionRef<void()> job);

/// The same for a job with a result.
template <class Job>
auto with_threads(int threads, const Job& job) {
  std::optional<std::invoke_result_t<Job>> result;
  run_with_threads(threads, [&] { result.emplace(job()); });
  return std::move(*result);
}

/// How many threads a parallel loop may use here. Results must not depend on it.
std::size_t thread_count();

/// Calls `task(i)` for each i below `count`, balancing the load. One task runs directly and starts no thread.
void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task);

/// The same for tasks of equal cost that repeat: task i goes to the same thread each time, and finds its cache warm.
void parallel_for_pinned(std::size_t count, FunctionRef<void(std::size_t)> task);

/// Calls `task(first, count)` for consecutive blocks of at most `block` items.
inline void parallel_blocks(std::size_t items, std::size_t block, FunctionRef<void(std::size_t, std::size_t)> task) {
  parallel_for((items + block - 1) / block,
               [&](std::size_t i) { task(i * block, std::min(block, items - i * block)); });
}

}  // namespace spinet
