#pragma once

#include <atomic>
#include <limits>
#include <optional>
#include <vector>

#include "core/function_ref.h"
#include "spin/tally.h"

namespace spinet::spin {

inline constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();
inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// What a rank has seen that the others have not. Decisions rest on the news of all, so that all decide alike.
struct News {
  double seconds = 0;
  double finishing_seconds = 0;  ///< What a block takes after its last sweep.
  double preview_cost = kNever;
  size_t block_on_target = kUnlimited;  ///< The first that has met the target.
  bool interrupted = false;

  /// Keeps the latest times, the least cost and block, and any interruption.
  void add(const News& other);
};

/// The threads of all the ranks, which share out blocks of reads. Every rank makes the same calls.
class Crew {
 public:
  /// This rank brings so many threads. `ranks` may be null.
  Crew(Ranks* ranks, size_t threads);

  size_t size() const { return ranks_of_seats_.size(); }
  /// The most that one rank has brought.
  size_t most_threads() const { return most_threads_; }
  bool alone() const { return ranks_ == nullptr; }

  /// Has one of the crew call `make(i)` for each i below `count`. Every rank then calls `take` with the blocks in
  /// order, until it returns false. Unless alone, the calling thread only calls `meanwhile`, ten times a second.
  void share(size_t count, FunctionRef<ReadBlock(size_t)> make, FunctionRef<void()> meanwhile,
             FunctionRef<bool(const ReadBlock&)> take);
  /// Whether `share` is about to throw, and waits for the calls of `make` to end.
  bool giving_up() const { return giving_up_; }

  /// The news of all the ranks.
  News merge(News own) const;
  /// Each rank's block, where it has one.
  std::vector<ReadBlock> gather(const std::optional<ReadBlock>& own) const;

 private:
  size_t rank_of(size_t block) const { return ranks_of_seats_[block % size()]; }
  void work_in_touch(FunctionRef<void()> work, FunctionRef<void()> meanwhile);

  Ranks* ranks_;
  size_t most_threads_;
  std::vector<size_t> ranks_of_seats_;
  std::atomic<bool> giving_up_ = false;
};

}  // namespace spinet::spin
