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

/// Cuts a stream into chunks of whole rows, and hands them to threads a round at a time.
/// Chunks and rounds depend on the bytes alone, never on the number of threads.
class ChunkSource {
 public:
  static constexpr std::size_t kRound = 16;

  /// A chunk, its index and what is parsed from it fit a core's second-level cache.
  static constexpr std::size_t kChunkBytes = std::size_t{128} << 10;

  ChunkSource(InputStream& input, TextPosition start, const CsvDialect& dialect, std::size_t chunk_bytes = kChunkBytes);

  /// Calls `parse(i, chunk)` in parallel for the next chunks, already split, and returns how many there were.
  /// The round ends early once it holds `enough_lines`. The chunks stay valid until the next round.
  std::size_t next_round(std::size_t enough_lines, FunctionRef<void(std::size_t, Chunk&)> parse);

  /// The likely size of the whole text as a multiple of what has been read; 1 if it is unknown.
  double growth() const;

 private:
  void fill(Chunk& chunk);

  InputStream& input_;
  CsvDialect dialect_;
  std::size_t chunk_bytes_;
  TextPosition next_;
  std::string carried_;  // the start of the next row
  bool ended_ = false;
  std::array<Chunk, kRound> chunks_;
};

}  // namespace spinet
