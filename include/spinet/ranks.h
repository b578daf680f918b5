#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/error.h"

namespace spinet {

/// What a call of `Ranks` throws where another rank has left in its place. That rank knows the cause.
class RankLeft : public Error {
 public:
  using Error::Error;
};

/// The processes that share one job. Every rank makes the same calls in the same order, on the thread that joined.
class Ranks {
 public:
  /// Leaves, unless that has been done.
  virtual ~Ranks() = default;

  virtual std::size_t count() const = 0;
  virtual std::size_t index() const = 0;

  /// Sends `parts[r]` to rank r. Returns what each rank has sent to this one.
  virtual std::vector<std::string> exchange(std::span<const std::string_view> parts) = 0;
  /// Replaces each value by its sum over the ranks, the same bits on each.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<double> values) = 0;
  /// The last call, which a rank may make at any time. Returns every rank's `words` once all have left. A rank that
  /// has `failed` waits only seconds for the others; if it then gets nothing, it must `abort`.
  virtual std::optional<std::vector<std::string>> leave(std::string_view words, bool failed) = 0;
  /// Ends every rank with this exit status.
  [[noreturn]] virtual void abort(int status) = 0;

  /// Every rank's `part`, in their order.
  std::vector<std::string> gather(std::string_view part) { return exchange(std::vector(count(), part)); }
  /// The `part` of rank 0.
  std::string broadcast(std::string_view part) { return std::move(gather(index() == 0 ? part : "").front()); }
};

/// The ranks that `mpirun` or `srun` has started. Null where this process runs alone, or SPINET_ALONE is set.
std::unique_ptr<Ranks> join_ranks();

/// How many threads this rank may use, if each core is divided among the ranks that may run on it. All must call it.
int share_of_cores(Ranks& ranks);

}  // namespace spinet
