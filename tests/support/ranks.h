#pragma once

#include <algorithm>
#include <barrier>
#include <cstdlib>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "core/transport.h"

namespace spinet::testing {

/// Carries bytes between the threads of one process.
class ThreadTransport final : public Transport {
 public:
  struct Board {
    explicit Board(std::size_t count) : posted(count), barrier(static_cast<std::ptrdiff_t>(count)) {}
    std::vector<Outgoing> posted;
    std::barrier<> barrier;
  };

  ThreadTransport(Board& board, std::size_t index) : board_(board), index_(index) {}

  std::size_t count() const override { return board_.posted.size(); }
  std::size_t index() const override { return index_; }

  bool meet(Outgoing out, Incoming in, Deadline /*deadline*/) override {
    transfer(out, in);
    return true;
  }

  void transfer(Outgoing out, Incoming in) override {
    board_.posted[index_] = out;
    board_.barrier.arrive_and_wait();
    for (std::size_t r = 0; r < count(); ++r) {
      if (r != index_) std::copy_n(board_.posted[r][index_].begin(), in[r].size(), in[r].begin());
    }
    board_.barrier.arrive_and_wait();
  }

  [[noreturn]] void abort(int /*status*/) override { std::abort(); }

 private:
  Board& board_;
  std::size_t index_;
};

/// Runs `job` on `count` ranks, each a thread. Throws what the first rank to fail by itself has thrown.
inline void on_ranks(std::size_t count, const std::function<void(Ranks&)>& job) {
  ThreadTransport::Board board(count);
  std::vector<std::exception_ptr> errors(2 * count);  // the causes, and then the RankLeft that they led to
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      try {
        job(*ranks_over(std::make_unique<ThreadTransport>(board, index)));
      } catch (const RankLeft&) {
        errors[count + index] = std::current_exception();
      } catch (...) {
        errors[index] = std::current_exception();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace spinet::testing
