#include "formats/reading_notes.h"

#include <fmt/format.h>

#include <utility>

#include "data/levels.h"

namespace spinet {

void ReadingNotes::guess(const std::string& text) {
  if (known_.insert(text).second) news_ += news_.empty() ? text : "; " + text;
}

void ReadingNotes::count_skipped(std::size_t repeated_headers, std::size_t empty_rows) {
  repeated_headers_ += repeated_headers;
  empty_rows_ += empty_rows;
}

void ReadingNotes::count_ignored(std::size_t values, std::size_t last_index) {
  ignored_ += values;
  last_index_ = last_index;
}

void ReadingNotes::state(const std::string& source, bool has_ended, const Run& run) {
  if (has_ended && repeated_headers_ > 0) guess(counted(repeated_headers_, "repeated header") + " skipped");
  if (has_ended && empty_rows_ > 0) guess(counted(empty_rows_, "empty row") + " skipped");
  if (!news_.empty()) run.notice(fmt::format("{}: {}", source, std::exchange(news_, {})));
  if (!has_ended || ignored_ == 0) return;
  run.notice(fmt::format("{}: ignored {} at an index past the model's last, {}", source,
                         counted(std::exchange(ignored_, 0), "value"), last_index_));
}

}  // namespace spinet
