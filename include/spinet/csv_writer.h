#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spinet {

/// Appends comma-separated rows (RFC 4180, with "\n" line ends) to a string, which the caller may drain between rows.
class CsvWriter {
 public:
  explicit CsvWriter(std::string& out) : out_(out) {}

  /// Quoted where needed. A cell that a spreadsheet would run as a formula gets an apostrophe in front.
  void text(std::string_view cell);

  /// The shortest spelling that reads back as the same value. NaN is an empty cell.
  void number(float value);
  void number(double value);
  void integer(std::int64_t value);

  void end_row();

 private:
  void append(std::string_view cell);

  std::string& out_;
  std::size_t cells_ = 0;
  bool last_is_empty_ = false;
};

}  // namespace spinet
