#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>

#include "spinet/ranks.h"

namespace spinet {

/// Carries bytes between ranks. Each call sends `out[r]` to rank r and fills `in[r]` from it, for every other rank.
class Transport {
 public:
  using Outgoing = std::span<const std::span<const std::byte>>;
  using Incoming = std::span<const std::span<std::byte>>;
  using Deadline = std::chrono::steady_clock::time_point;

  virtual ~Transport() = default;

  virtual std::size_t count() const = 0;
  virtual std::size_t index() const = 0;

  /// For a few bytes, from ranks that may come much later: it rests while it waits. False at the deadline, after which
  /// only `abort` may be called.
  virtual bool meet(Outgoing out, Incoming in, Deadline deadline) = 0;
  /// For any number of bytes, among ranks that have just met.
  virtual void transfer(Outgoing out, Incoming in) = 0;
  [[noreturn]] virtual void abort(int status) = 0;
};

std::unique_ptr<Ranks> ranks_over(std::unique_ptr<Transport> transport);

/// The one function of the MPI module. The caller owns the result.
extern "C" Transport* spinet_open_mpi_transport();

}  // namespace spinet
