#include "formats/csv/chunk_source.h"

#include <algorithm>
#include <mutex>

#include "core/errors.h"
#include "core/threads.h"
#include "formats/limits.h"

namespace spinet {

TextPosition next_line(InputStream& input, TextPosition at) {
  for (size_t size = at.offset + 256; size < kMaxRowBytes; size += size - at.offset) {
    const std::string_view head = input.peek(size);
    const size_t end = head.find_first_of("\r\n", at.offset);
    if (head.size() == size && end >= size - 1) continue;
    if (end == head.npos) return {head.size(), at.line + 1};
    return {end + (head.substr(end).starts_with("\r\n") ? 2 : 1), at.line + 1};
  }
  refuse("{}: more than the limit of {} MB stands above the table", input.name(), kMaxRowBytes >> 20);
}

TextPosition find_start(InputStream& input, size_t skipped_lines) {
  TextPosition start{.offset = input.peek(3) == "\xEF\xBB\xBF" ? size_t{3} : 0};
  while (start.line <= skipped_lines && input.peek(start.offset + 1).size() > start.offset)
    start = next_line(input, start);
  return start;
}

ChunkSource::ChunkSource(InputStream& input, TextPosition start, const CsvDialect& dialect, size_t chunk_bytes)
    : input_(input), dialect_(dialect), chunk_bytes_(chunk_bytes), next_(start) {
  input_.restart(start.offset);
  if (const auto limit = input.size_limit()) chunk_bytes_ = std::min(chunk_bytes_, std::max<size_t>(*limit + 1, 4096));
}

void ChunkSource::fill(Chunk& chunk) {
  size_t size = carried_.copy(chunk.resize(carried_.size()), carried_.size());
  size_t kept = 0;
  for (size_t step = chunk_bytes_; kept == 0 && !ended_; step = size) {
    if (size > kMaxRowBytes) {
      refuse("{}, line {}: a row is longer than the limit of {} MB; is a quote left open?", input_.name(), next_.line,
             kMaxRowBytes >> 20);
    }
    const size_t count = input_.read({chunk.resize(size + step) + size, step});
    size += count;
    ended_ = count < step;
    kept = chunk.scan(size, dialect_, ended_, next_.line);
  }
  if (!ended_) carried_.assign(chunk.text() + kept, size - kept);
  next_ = {next_.offset + kept, next_.line + chunk.count_lines()};
}

size_t ChunkSource::next_round(size_t enough_lines, FunctionRef<void(size_t, Chunk&)> parse) {
  if (ended_) return 0;
  const size_t first_line = next_.line;
  const auto is_complete = [&] { return ended_ || next_.line - first_line >= enough_lines; };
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
  const auto total = static_cast<double>(input_.size_estimate().value_or(0));
  return ended_ ? 1 : std::max(1.0, total / static_cast<double>(next_.offset));
}

}  // namespace spinet
