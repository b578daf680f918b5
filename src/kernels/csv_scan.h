#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace spinet::kernels {

/// The characters that structure delimited text.
struct CsvDialect {
  char separator = ',';    ///< A space stands for spaces and tabs; '\n' leaves every line whole.
  char quote = '"';        ///< 0 for none. Where it is an apostrophe, double quotes work too.
  bool backslash = false;  ///< Whether a backslash inside quotes escapes the next character.
  char comment = 0;        ///< Starts a line in which quotes mean nothing. 0 for none.

  bool is_quote(char c) const { return quote != 0 && (c == quote || (quote == '\'' && c == '"')); }
  bool is_separator(char c) const { return c == separator || (separator == ' ' && c == '\t'); }
};

struct CsvScan {
  static constexpr std::size_t kNowhere = std::numeric_limits<std::size_t>::max();

  bool plain_ascii = true;             ///< No byte is 0 or above 127.
  std::size_t open_quote = kNowhere;   ///< A quote that is still open at the end.
  std::size_t stray_quote = kNowhere;  ///< The first that runs over a line end and then closes in mid-cell.
};

/// Sets a bit for each byte that ends a line (LF, or a lone CR), and for each that ends a cell: a separator or line end
/// outside quotes. A quote opens only at the start of a cell. `text` starts a row and has '\n' before it. It is read in
/// blocks of 64 bytes and one byte further, so it must be followed by letters up to there.
CsvScan scan_csv(const char* text, std::size_t blocks, const CsvDialect& dialect, std::uint64_t* cell_ends,
                 std::uint64_t* line_ends);

std::size_t count_bits(const std::uint64_t* bits, std::size_t blocks);

/// Writes the position of each set bit, and up to 64 entries of rubbish after them.
void list_bits(const std::uint64_t* bits, std::size_t blocks, std::uint32_t* positions);

}  // namespace spinet::kernels
