#include "core/threads.h"

#include <thread>
#include <utility>

#include "core/errors.h"
#include "core/pool.h"
#include "core/stopwatch.h"
#include "core/watch.h"

namespace spinet {
namespace {

/// While it lives, it looks in on the loops that its thread starts.
class Watch {
 public:
  Watch(const Run& run, std::string_view status) : run_(run), status_(status), outer_(std::exchange(current, this)) {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { current = outer_; }

  void look(double fraction) {
    constexpr double kSecondsApart = 0.1;
    if (run_.on_progress && std::this_thread::get_id() == owner_ && clock_.seconds() > next_report_) {
      run_.on_progress({fraction, std::string(status_)});
      next_report_ = clock_.seconds() + kSecondsApart;
    }
    if (run_.stop_requested()) throw Error(fmt::format("interrupted while {}", status_));
  }

  static inline thread_local Watch* current = nullptr;

 private:
  const Run& run_;
  std::string_view status_;
  Watch* outer_;
  std::thread::id owner_ = std::this_thread::get_id();
  Stopwatch clock_;
  double next_report_ = 0.5;
};

void run_loop(std::size_t count, FunctionRef<void(std::size_t)> task) {
  if (count == 1) return task(0);
  pool::run_balanced(count, task);
}

}  // namespace

void run_with_threads(int threads, FunctionRef<void()> job) {
  if (threads < 0) refuse("the number of threads must be 0 (every core) or more, not {}", threads);
  if (threads == 0) return job();
  pool::limit(threads, job);
}

void run_watched(const Run& run, std::string_view status, FunctionRef<void()> job) {
  run_with_threads(run.threads, [&] {
    std::optional<Watch> watch;
    if (run.stop != nullptr || run.on_progress) watch.emplace(run, status);
    job();
  });
}

std::size_t thread_count() { return pool::size(); }

void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> task) {
  Watch* const watch = Watch::current;
  if (watch == nullptr) return run_loop(count, task);
  run_loop(count, [&](std::size_t i) {
    watch->look(static_cast<double>(i) / static_cast<double>(count));
    task(i);
  });
}

void parallel_for_pinned(std::size_t count, FunctionRef<void(std::size_t)> task) {
  if (count == 1) return task(0);
  pool::run_pinned(count, task);
}

}  // namespace spinet
