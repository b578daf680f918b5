#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spinet {

/// The processes that share one job. Every rank makes the same calls in the same order, on the thread that joined.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual std::size_t count() const = 0;
  virtual std::size_t index() const = 0;

  /// Sends `parts[r]` to rank r. Returns what each rank has sent to this one.
  virtual std::vector<std::string> exchange(std::span<const std::string_view> parts) = 0;
  /// Replaces each value by its sum over the ranks, the same bits on each.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<double> values) = 0;
  /// Ends every rank with this exit status.
  [[noreturn]] virtual void abort(int status) = 0;

  /// Every rank's `part`, in their order.
  std::vector<std::string> gather(std::string_view part) { return exchange(std::vector(count(), part)); }
};

/// The ranks that `mpirun` has started. Null where this process runs alone.
std::unique_ptr<Ranks> join_ranks();

}  // namespace spinet
