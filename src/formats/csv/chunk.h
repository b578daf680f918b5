#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/csv_scan.h"

namespace spinet {

using kernels::CsvDialect;

/// Makes each line one cell.
inline constexpr CsvDialect kWholeLines{.separator = '\n', .quote = 0};

/// One row of a chunk.
struct Record {
  std::uint32_t first = 0;  ///< Index of its first cell.
  std::uint32_t cells = 0;
  std::size_t line = 0;  ///< Where it starts in the file.
};

/// A place past which text cannot be read.
struct TextFault {
  enum class Kind { encoding, quote } kind;
  std::size_t line;
};

/// Whole rows of delimited text, and where their cells lie. Bytes on both sides of the text are readable.
class Chunk {
 public:
  /// Room for `size` bytes of text; keeps what is there.
  char* resize(std::size_t size);

  /// Finds the delimiters, and cuts the text after its last whole row unless it `is_last`. Returns the size kept, and
  /// leaves the rest in place.
  std::size_t scan(std::size_t size, const CsvDialect& dialect, bool is_last, std::size_t first_line);
  std::size_t count_lines() const;
  std::size_t count_cells() const;

  /// Lists the rows up to the first fault, if there is one.
  void split();

  std::span<const Record> records() const { return records_; }
  const std::optional<TextFault>& fault() const { return fault_; }
  std::string_view all() const { return {text(), size_}; }
  char* text() { return buffer_.data() + kMargin; }
  const char* text() const { return buffer_.data() + kMargin; }

  /// Cell i lies between the delimiters at bounds()[i] and bounds()[i + 1].
  const std::int32_t* bounds() const { return reinterpret_cast<const std::int32_t*>(bounds_.data()); }
  std::string_view raw(std::size_t first, std::size_t count = 1) const {
    return {text() + bounds()[first] + 1, text() + bounds()[first + count]};
  }

 private:
  static constexpr std::size_t kMargin = 64;

  void merge_blanks();

  std::vector<char> buffer_;
  std::size_t size_ = 0;
  std::size_t first_line_ = 1;
  CsvDialect dialect_;
  kernels::CsvScan scan_;
  std::vector<std::uint64_t> cell_ends_;
  std::vector<std::uint64_t> line_ends_;
  std::vector<std::uint32_t> bounds_;
  std::vector<Record> records_;
  std::optional<TextFault> fault_;
};

/// A cell's content: trimmed, or what its quotes enclose. It lies in `raw`, or in `scratch` if it had escapes.
std::string_view unquote(std::string_view raw, const CsvDialect& dialect, std::string& scratch);

/// The offset of the first byte that is zero or no part of a UTF-8 character, or npos.
std::size_t find_invalid_text(std::string_view text);

[[noreturn]] void refuse_text(const TextFault& fault, std::string_view source);

}  // namespace spinet
