#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/errors.h"

namespace spinet {

/// The lines of a problem file that hold something, split into fields. A copy remembers a position.
class ProblemLines {
 public:
  /// Starts at the first line that is no comment.
  ProblemLines(std::string_view text, std::string_view source);

  bool at_end() const { return fields_.empty(); }
  void advance();

  const std::vector<std::string_view>& fields() const { return fields_; }
  std::size_t width() const { return fields_.size(); }
  std::size_t line() const { return line_; }
  std::string_view source() const { return source_; }
  /// Whether commas or semicolons part this line's fields, and not blanks.
  bool is_delimited() const { return separator_ == ',' || separator_ == ';'; }

  std::optional<double> number(std::size_t field) const;
  std::optional<std::uint64_t> whole_number(std::size_t field) const;

  /// The value in a comment such as "# vartype=SPIN", among the lines passed so far.
  std::optional<std::string_view> setting(std::string_view key) const;

  /// Throws InputError, naming the file and the line.
  template <class... Args>
  [[noreturn]] void refuse_line(fmt::format_string<Args...> message, Args&&... args) const {
    refuse("{}, line {}: {}", source_, line_, fmt::format(message, std::forward<Args>(args)...));
  }

 private:
  void split(std::string_view line);

  std::string_view rest_;
  std::string_view source_;
  std::size_t line_ = 0;
  char separator_ = ' ';
  bool c_starts_comment_ = false;
  std::vector<std::string_view> fields_;
  std::vector<std::string_view> settings_;
};

}  // namespace spinet
