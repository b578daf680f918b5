#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "core/stopwatch.h"
#include "spin/crew.h"

namespace spinet::spin {

/// Watches the clock, the target and the stop signal for a search, and shows its progress.
class Lookout {
 public:
  Lookout(const AnnealOptions& options, const Run& run, const Stopwatch& clock, const Tally& tally, const Crew& crew)
      : options_(options), run_(run), clock_(clock), tally_(tally), crew_(crew) {}

  double deadline() const { return options_.time.value_or(kNever); }

  // For the calling thread. Every rank makes the same calls, and gets the same answers.

  /// Brings `agreed` up to date, and shows the progress.
  void confer();
  const News& agreed() const { return agreed_; }
  bool finished() const;
  /// For the progress: reads up to number `last` are about to run, of so many in all.
  void begin_wave(size_t last, size_t planned_reads);
  /// The best that each rank has seen in `look`.
  std::vector<ReadBlock> previews() const { return crew_.gather(preview_); }

  // For any thread that runs a block.

  bool should_stop(size_t block) const { return block >= wanted_blocks_ || run_.stop_requested() || crew_.giving_up(); }
  /// A long read would show nothing until its end, so now and then this has a copy of a block finished early.
  void look(double fraction, FunctionRef<ReadBlock()> finish_copy);
  void end_block(size_t block, const ReadBlock& reads, double finishing_seconds);

 private:
  static constexpr double kLookSeconds = 0.1;

  /// A preview depends on the clock, so it may end only a search whose reads already do.
  bool previews_meet_target() const { return options_.time && options_.target && !options_.reads; }
  bool ends_search(const News& news) const;
  News add_news(const News& more);
  void show_progress();

  const AnnealOptions& options_;
  const Run& run_;
  const Stopwatch& clock_;
  const Tally& tally_;
  const Crew& crew_;
  const std::thread::id caller_ = std::this_thread::get_id();
  News agreed_;

  std::mutex news_mutex_;
  News news_;  ///< All that this rank knows.
  std::atomic<size_t> wanted_blocks_ = kUnlimited;

  std::mutex preview_mutex_;
  std::optional<ReadBlock> preview_;
  double next_look_ = kLookSeconds;

  size_t planned_reads_ = 1;
  size_t wave_end_ = 0;
  std::atomic<double> wave_fraction_ = 0;
  double next_shown_ = kLookSeconds;
};

}  // namespace spinet::spin
