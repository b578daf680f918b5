#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace spinet {

class Ranks;

/// How far a long job has come.
struct Progress {
  double fraction = 0;  ///< From 0 to 1.
  std::string status;   ///< Such as "epoch 3/30  loss 0.214".
};

/// What every job takes besides its own options. Callbacks run on the calling thread.
struct Run {
  std::uint64_t seed = 0;                   ///< The same seed gives the same bytes at any thread count.
  int threads = 0;                          ///< 0 uses every core.
  const std::atomic<bool>* stop = nullptr;  ///< Once set, the job ends early with its best result so far.
  std::function<void(std::string_view)> on_notice;
  std::function<void(const Progress&)> on_progress;
  std::size_t memory = 0;  ///< Bytes that a job on files may take. 0: half of what is free.
  Ranks* ranks = nullptr;  ///< Unless null, they share annealing, or training on files.

  bool stop_requested() const { return stop != nullptr && stop->load(std::memory_order_relaxed); }
  void notice(std::string_view text) const {
    if (on_notice) on_notice(text);
  }
};

/// The library's version, such as "0.1.0".
std::string_view version();

/// The instruction set that the kernels use, such as "AVX2". The variable SPINET_SIMD caps it.
std::string_view simd_level();

/// Both, as in "spinet 0.1.0 (AVX2)". They decide how weights lie in memory.
std::string build_name();

}  // namespace spinet
