#include "formats/csv/chunk_source.h"

#include <algorithm>
#include <mutex>

#include "core/errors.h"
#include "core/threads.h"
#include "formats/limits.h"
#include "formats/table_source.h"
#include "formats/text_lines.h"

namespace spinet {

TextPosition next_line(InputStream& input, TextPosition at) {
  for (size_t size = at.offset + 256; size < kMaxRowBytes; size += size - at.offset) {
    const std::string_view head = input.peek(size, at.offset);
    const size_t end = head.find_first_of("\r\n", at.offset);
    if (head.size() == size && end >= size - 1) continue;
    if (end == head.npos) return {head.size(), at.line + 1};
    return {end + (head.substr(end).starts_with("\r\n") ? 2 : 1), at.line + 1};
  }
  refuse("{}: more than the limit of {} MB stands above the table", input.name(), kMaxRowBytes >> 20);
}

TextPosition find_start(InputStream& input, size_t skipped_lines) {
  TextPosition start{.offset = input.peek(kByteOrderMark.size()) == kByteOrderMark ? kByteOrderMark.size() : 0};
  while (start.line <= skipped_lines && input.peek(start.offset + 1, start.offset).size() > start.offset)
    start = next_line(input, start);
  return start;
}

void ChunkSource::start_batch(TextPosition start, const CsvDialect& dialect, size_t chunk_bytes) {
  if (start.offset != next_.offset || ended_) {
    input_.restart(start.offset);
    carried_.resize(carried_in_);  // so that a batch which is read again is cut as before
    input_.read(carried_);
  }
  carried_in_ = carried_.size();
  next_ = start;
  dialect_ = dialect;
  batch_start_ = start.offset;
  spent_ = 0;
  ended_ = is_full_ = is_paused_ = false;
  chunk_bytes_ = std::min(chunk_bytes, batch_bytes_ / kRound + 16);
  if (const auto limit = input_.size_limit()) chunk_bytes_ = std::min(chunk_bytes_, std::max<size_t>(*limit + 1, 4096));
}

void ChunkSource::fill(Chunk& chunk) {
  size_t size = carried_.copy(chunk.resize(carried_.size()), carried_.size());
  size_t kept = 0;
  bool is_short = false;
  for (size_t step = chunk_bytes_; kept == 0 && !ended_ && !is_paused_; step = std::max(size, step)) {
    if (size > kMaxRowBytes) {
      refuse("{}, line {}: a row is longer than the limit of {} MB; is a quote left open?", input_.name(), next_.line,
             kMaxRowBytes >> 20);
    }
    const size_t count = input_.read_ready({chunk.resize(size + step) + size, step}, is_short);
    size += count;
    is_short = count < step;
    ended_ = is_short && input_.ended();
    kept = chunk.scan(size, dialect_, ended_, next_.line);
    is_paused_ = is_short && !ended_ && (kept > 0 || spent_ > 0);
  }
  if (!ended_) carried_.assign(chunk.text() + kept, size - kept);
  next_ = {next_.offset + kept, next_.line + chunk.count_lines()};
  spent_ += kept + (batch_bytes_ == kWholeFile ? 0 : chunk.count_cells() * cell_bytes_);
  if (!ended_ && !is_paused_ && spent_ >= batch_bytes_) look_ahead();
}

// A batch goes on over empty lines, so that the one which holds the last row knows it.
void ChunkSource::look_ahead() {
  constexpr size_t kStep = 256;
  const std::string empty{' ', '\t', '\r', '\n', dialect_.separator, dialect_.quote};
  for (size_t held = 0; carried_.find_first_not_of(empty, held) == carried_.npos;) {
    if (input_.ended() || carried_.size() > kChunkBytes) return;
    held = carried_.size();
    carried_.resize(held + kStep);
    carried_.resize(held + input_.read_ready({&carried_[held], kStep}, false));
    is_paused_ = carried_.size() == held && !input_.ended();
    if (is_paused_) return;
  }
  is_full_ = true;
}

size_t ChunkSource::next_round(size_t enough_lines, FunctionRef<void(size_t, Chunk&)> parse) {
  const auto is_over = [&] { return ended_ || is_full_ || is_paused_; };
  if (is_over()) return 0;
  const size_t first_line = next_.line;
  const auto is_complete = [&] { return is_over() || next_.line - first_line >= enough_lines; };
  fill(chunks_[0]);  // before the threads start: a small file needs none
  size_t taken = 0;
  std::mutex reading;
  const auto take = [&]() -> std::optional<size_t> {
    const std::lock_guard lock(reading);
    if (taken == 0) return taken++;
    if (taken == kRound || is_complete()) return std::nullopt;
    try {
      fill(chunks_[taken]);
    } catch (...) {
      ended_ = true;  // the other threads must not read on
      throw;
    }
    return taken++;
  };
  parallel_for(is_complete() ? 1 : std::min(kRound, thread_count()), [&](size_t /*worker*/) {
    while (const auto i = take()) {
      chunks_[*i].split();
      parse(*i, chunks_[*i]);
    }
  });
  return taken;
}

double ChunkSource::growth() const {
  if (ended_ || is_full_ || is_paused_) return 1;
  const double in_batch = static_cast<double>(batch_bytes_) / static_cast<double>(spent_ + 1);
  const auto total = input_.size_estimate();
  if (!total) return batch_bytes_ == kWholeFile ? 1 : std::clamp(in_batch, 1.0, 16.0);
  const double left = static_cast<double>(*total) - static_cast<double>(batch_start_);
  return std::max(1.0, std::min(in_batch, left / static_cast<double>(next_.offset - batch_start_ + 1)));
}

}  // namespace spinet
