#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spinet {

/// Without spaces, tabs and line ends on either side.
constexpr std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

/// UTF-8 text in the form that compares equal whatever the letter case. Other bytes come back as they are.
std::string fold_case(std::string_view text);

/// The number that the whole text spells, with a decimal point and an optional sign, under any locale.
std::optional<double> parse_double(std::string_view text);

}  // namespace spinet
