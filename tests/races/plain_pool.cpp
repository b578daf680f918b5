// core/pool.h on plain threads, for ThreadSanitizer, which cannot see the locks within an installed oneTBB.
// Neighbouring tasks always meet on different threads, however busy or small the machine, and only a loop's start and
// end order them. So nothing is suppressed, and no race hides behind a worker that came late.

#include <algorithm>
#include <future>
#include <utility>
#include <vector>

#include "core/pool.h"

namespace spinet::pool {
namespace {

constexpr std::size_t kPlainThreads = 3;
thread_local std::size_t allowed_threads = kPlainThreads;

void allow(std::size_t threads, FunctionRef<void()> job) {
  struct Restore {
    std::size_t earlier;
    ~Restore() { allowed_threads = earlier; }
  } const restore{std::exchange(allowed_threads, threads)};
  job();
}

}  // namespace

void limit(int threads, FunctionRef<void()> job) { allow(std::min<std::size_t>(threads, kPlainThreads), job); }

std::size_t size() { return allowed_threads; }

void run_beside(std::size_t count, FunctionRef<void(std::size_t)> task, FunctionRef<void()> job) {
  std::vector<std::future<void>> others;  // each waits for its thread when it is destroyed
  for (std::size_t i = 0; i < count; ++i) {
    others.push_back(std::async(std::launch::async, [=, threads = size()] { allow(threads, [&] { task(i); }); }));
  }
  job();
  for (std::future<void>& other : others) other.get();
}

void run_pinned(std::size_t count, FunctionRef<void(std::size_t)> task) {
  const std::size_t threads = std::clamp<std::size_t>(count, 1, size());
  const auto take_turns = [&](std::size_t first) {
    for (std::size_t i = first; i < count; i += threads) task(i);
  };
  run_beside(
      threads - 1, [&](std::size_t other) { take_turns(other + 1); }, [&] { take_turns(0); });
}

void run_balanced(std::size_t count, FunctionRef<void(std::size_t)> task) { run_pinned(count, task); }

}  // namespace spinet::pool
