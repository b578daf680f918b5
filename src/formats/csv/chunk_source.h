#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "core/function_ref.h"
#include "formats/csv/chunk.h"
#include "formats/input_stream.h"

namespace spinet {

/// A place in a text file.
struct TextPosition {
  std::size_t offset = 0;
  std::size_t line = 1;
};

/// The start of the line after the one at `at`, or the end of the text.
TextPosition next_line(InputStream& input, TextPosition at);

/// The start of the text: past a byte-order mark, and past `skipped_lines`.
TextPosition find_start(InputStream& input, std::size_t skipped_lines);

/// Cuts a stream into chunks of whole rows, and hands them to threads a round at a time, until a batch is full.
/// Chunks, rounds and batches depend on the bytes alone, never on the number of threads; on time only for a live pipe.
class ChunkSource {
 public:
  static constexpr std::size_t kRound = 16;

  /// A chunk, its index and what is parsed from it fit a core's second-level cache.
  static constexpr std::size_t kChunkBytes = std::size_t{128} << 10;

  /// A batch is full once its text, and `cell_bytes` for each of its cells, come to `batch_bytes`.
  ChunkSource(InputStream& input, std::size_t batch_bytes, std::size_t cell_bytes = sizeof(double))
      : input_(input), batch_bytes_(batch_bytes), cell_bytes_(cell_bytes) {}

  /// Starts a batch at `position()`, or the last one again, if the stream can go back.
  void start_batch(TextPosition start, const CsvDialect& dialect, std::size_t chunk_bytes = kChunkBytes);

  /// Calls `parse(i, chunk)` in parallel for the batch's next chunks, already split, and returns how many there were.
  /// The round ends early once it holds `enough_lines`. The chunks stay valid until the next round.
  std::size_t next_round(std::size_t enough_lines, FunctionRef<void(std::size_t, Chunk&)> parse);

  /// The likely size of the whole batch as a multiple of what has been read; 1 if it is unknown.
  double growth() const;

  const std::string& name() const { return input_.name(); }
  /// Just past the last chunk.
  TextPosition position() const { return next_; }
  bool ended() const { return ended_; }
  /// Whether the batch ended because a live pipe had no more. After any other batch a filled line follows.
  bool is_paused() const { return is_paused_; }

 private:
  void fill(Chunk& chunk);
  void look_ahead();

  InputStream& input_;
  std::size_t batch_bytes_;
  std::size_t cell_bytes_;
  CsvDialect dialect_;
  std::size_t chunk_bytes_ = 0;
  std::size_t batch_start_ = 0;
  std::size_t spent_ = 0;  // of batch_bytes_
  TextPosition next_{.offset = SIZE_MAX};
  std::string carried_;         // the start of the next row
  std::size_t carried_in_ = 0;  // its size when the batch started
  bool ended_ = false;
  bool is_full_ = false;
  bool is_paused_ = false;
  std::array<Chunk, kRound> chunks_;
};

}  // namespace spinet
