#include "core/pool.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>

namespace spinet::pool {

void limit(int threads, FunctionRef<void()> job) {
  tbb::task_arena(std::min(threads, tbb::info::default_concurrency())).execute(job);
}

std::size_t size() { return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()); }

void run_balanced(std::size_t count, FunctionRef<void(std::size_t)> task) {
  tbb::parallel_for(std::size_t{0}, count, task);
}

void run_pinned(std::size_t count, FunctionRef<void(std::size_t)> task) {
  tbb::parallel_for(std::size_t{0}, count, task, tbb::static_partitioner());
}

void run_beside(std::size_t count, FunctionRef<void(std::size_t)> task, FunctionRef<void()> job) {
  tbb::task_group tasks;
  for (std::size_t i = 0; i < count; ++i) tasks.run([task, i] { task(i); });
  job();
  tasks.wait();
}

}  // namespace spinet::pool
