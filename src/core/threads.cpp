#include "core/threads.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "core/errors.h"

namespace spinet {

void run_with_threads(int threads, FunctionRef<void()> job) {
  if (threads < 0) refuse("the number of threads must be 0 (every core) or more, not {}", threads);
  if (threads == 0) return job();
  tbb::task_arena(std::min(threads, tbb::info::default_concurrency())).execute(job);
}

std::size_t thread_count() { return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()); }

void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) {
  if (count == 1) return task(0);
  tbb::parallel_for(std::size_t{0}, count, task);
}

void parallel_for_pinned(std::size_t count, FunctionRef<void(std::size_t)> task) {
  if (count == 1) return task(0);
  tbb::parallel_for(std::size_t{0}, count, task, tbb::static_partitioner());
}

}  // namespace spinet
