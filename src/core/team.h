#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

#include "core/function_ref.h"

namespace spinet {

/// Threads of the pool that stay at hand for a burst of loops, each only microseconds long. A parallel loop of the pool
/// takes several microseconds to start and end; handing a part to a waiting member takes two cache-line transfers.
/// Members are welcome but never needed: the leader does the part of any that has not come.
class Team {
 public:
  explicit Team(std::size_t threads = 1) : seats_(threads - 1) {}

  /// Runs `job` on the calling thread, with the members waiting for its calls of `share`. It starts no other loop.
  void lead(FunctionRef<void()> job);

  /// Calls `task(i)`, which must not throw, for each i below `parts`: at most one a thread, the same thread each time.
  void share(std::size_t parts, FunctionRef<void(std::size_t)> task);

 private:
  enum class Signal { idle, offered, taken, dismissed };

  struct alignas(128) Seat {
    std::atomic<Signal> signal = Signal::idle;
    const FunctionRef<void(std::size_t)>* task = nullptr;
  };

  void serve(std::size_t part);

  std::vector<Seat> seats_;
};

}  // namespace spinet
