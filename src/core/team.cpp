#include "core/team.h"

#include <exception>
#include <thread>

#include "core/pool.h"

namespace spinet {
namespace {

/// Spins until `done`. A wait that grows long gives way, in case the awaited thread needs this core.
template <class Done>
void spin_until(const Done& done) {
  constexpr int kSpinsBeforeYield = 100'000;
  for (int spins = 0; !done();) {
    if (spins < kSpinsBeforeYield) {
      ++spins;
    } else {
      std::this_thread::yield();
    }
  }
}

}  // namespace

void Team::lead(FunctionRef<void()> job) {
  if (seats_.empty()) return job();
  std::exception_ptr error;
  const auto lead_and_dismiss = [&] {
    try {
      job();
    } catch (...) {
      error = std::current_exception();
    }
    for (Seat& seat : seats_) seat.signal = Signal::dismissed;
  };
  const auto take_seat = [this](std::size_t seat) { serve(seat + 1); };
  pool::run_beside(seats_.size(), take_seat, lead_and_dismiss);
  for (Seat& seat : seats_) seat.signal = Signal::idle;
  if (error) std::rethrow_exception(error);
}

void Team::serve(std::size_t part) {
  Seat& seat = seats_[part - 1];
  for (Signal seen = Signal::idle; seen != Signal::dismissed;) {
    spin_until([&] { return (seen = seat.signal.load(std::memory_order_relaxed)) != Signal::idle; });
    if (seen != Signal::offered || !seat.signal.compare_exchange_strong(seen, Signal::taken)) continue;
    (*seat.task)(part);
    seat.signal.store(Signal::idle, std::memory_order_release);
  }
}

void Team::share(std::size_t parts, FunctionRef<void(std::size_t)> task) {
  for (std::size_t part = 1; part < parts; ++part) {
    seats_[part - 1].task = &task;
    seats_[part - 1].signal.store(Signal::offered, std::memory_order_release);
  }
  task(0);
  for (std::size_t part = 1; part < parts; ++part) {
    Signal unclaimed = Signal::offered;
    if (seats_[part - 1].signal.compare_exchange_strong(unclaimed, Signal::idle)) task(part);
  }
  for (std::size_t part = 1; part < parts; ++part) {
    spin_until([&] { return seats_[part - 1].signal.load(std::memory_order_acquire) == Signal::idle; });
  }
}

}  // namespace spinet
