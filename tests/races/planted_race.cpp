// Two tasks add to one number. If ThreadSanitizer misses this, its silence elsewhere means nothing.

#include <atomic>
#include <string_view>
#include <thread>

#include "core/team.h"
#include "core/threads.h"

int main(int /*argc*/, char** argv) {
  std::size_t sum = 0;
  std::atomic<int> arrived = 0;
  const auto add = [&](std::size_t i) {
    arrived.fetch_add(1, std::memory_order_relaxed);  // relaxed, so that it orders nothing
    while (arrived.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
    sum += i;
  };
  if (std::string_view(argv[1]) == "loop") {
    spinet::parallel_for(2, add);
  } else {
    spinet::Team team(2);
    team.lead([&] { team.share(2, add); });
  }
}
