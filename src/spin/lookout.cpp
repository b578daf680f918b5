#include "spin/lookout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spinet::spin {

bool Lookout::ends_search(const News& news) const {
  return news.interrupted || (previews_meet_target() && tally_.meets_target(news.preview_cost));
}

bool Lookout::finished() const {
  return tally_.reads() > 0 &&
         (ends_search(agreed_) || tally_.meets_target(tally_.best_cost()) || agreed_.seconds >= deadline());
}

// The tally ends with the first block on target, so later ones are of no use.
News Lookout::add_news(const News& more) {
  const std::lock_guard lock(news_mutex_);
  news_.add(more);
  if (ends_search(news_)) {
    wanted_blocks_ = 0;
  } else if (news_.block_on_target != kUnlimited) {
    wanted_blocks_ = news_.block_on_target + 1;
  }
  return news_;
}

void Lookout::confer() {
  agreed_ = crew_.merge(add_news({.seconds = clock_.seconds(), .interrupted = run_.stop_requested()}));
  add_news(agreed_);
  show_progress();
}

void Lookout::begin_wave(size_t last, size_t planned_reads) {
  wave_end_ = last;
  wave_fraction_ = 0;
  planned_reads_ = planned_reads;
  const std::lock_guard lock(news_mutex_);
  news_.finishing_seconds = 0;
}

void Lookout::look(double fraction, FunctionRef<ReadBlock()> finish_copy) {
  constexpr double kRestPerLook = 50;  // so that looking takes at most 2% of the time
  // Alone, the calling thread runs blocks too, and no other may show the progress.
  if (crew_.alone() && std::this_thread::get_id() != caller_) return;
  if (!run_.on_progress && !previews_meet_target()) return;
  const std::unique_lock lock(preview_mutex_, std::try_to_lock);
  const double now = clock_.seconds();
  if (!lock || now < next_look_) return;
  ReadBlock preview = finish_copy();
  const double cost = tally_.cost(preview);
  if (!preview_ || cost < tally_.cost(*preview_)) preview_ = std::move(preview);
  add_news({.preview_cost = cost});
  wave_fraction_ = fraction;
  next_look_ = now + std::max(kLookSeconds, kRestPerLook * (clock_.seconds() - now));
  if (crew_.alone()) confer();
}

void Lookout::end_block(size_t block, const ReadBlock& reads, double finishing_seconds) {
  const bool on_target = options_.target && tally_.meets_target(tally_.cost(reads));
  add_news({.finishing_seconds = finishing_seconds, .block_on_target = on_target ? block : kUnlimited});
}

void Lookout::show_progress() {
  const double cost = std::min(agreed_.preview_cost, tally_.best_cost());
  if (!run_.on_progress || cost == kNever || agreed_.seconds < next_shown_) return;
  next_shown_ = agreed_.seconds + kLookSeconds / 2;
  const double reads =
      std::lerp(static_cast<double>(tally_.reads()), static_cast<double>(wave_end_), wave_fraction_.load());
  run_.on_progress({std::max(agreed_.seconds / deadline(), reads / static_cast<double>(planned_reads_)),
                    fmt::format("best {}  reads {}", tally_.describe(cost), tally_.reads())});
}

}  // namespace spinet::spin
