#include "spinet/option.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"

namespace spinet::detail {
namespace {

template <class Integer>
void parse_integer(std::string_view text, Integer& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    refuse("expected a whole number{}, got '{}'", std::is_signed_v<Integer> ? "" : " of 0 or more", text);
  }
}

}  // namespace

void parse(std::string_view text, bool& value) {
  value = parse_choice(text, std::to_array<std::string_view>({"no", "yes", "false", "true"})) % 2 == 1;
}

void parse(std::string_view text, int& value) { parse_integer(text, value); }
void parse(std::string_view text, unsigned long& value) { parse_integer(text, value); }
void parse(std::string_view text, unsigned long long& value) { parse_integer(text, value); }
void parse(std::string_view text, std::string& value) { value = text; }

void parse(std::string_view text, double& value) {
  const auto number = parse_double(text);
  if (!number || !std::isfinite(*number)) refuse("expected a number, got '{}'", text);
  value = *number;
}

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), fold_case(text));
  if (found == names.end()) refuse("expected one of {}, got '{}'", fmt::join(names, ", "), text);
  return static_cast<std::size_t>(found - names.begin());
}

// A backslash keeps the comma after it, for a name that holds one.
std::vector<std::string> split_list(std::string_view text) {
  if (text.empty()) return {};
  std::vector<std::string> items(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      items.emplace_back();
    } else {
      items.back() += text.substr(i).starts_with("\\,") ? text[++i] : text[i];
    }
  }
  for (std::string& item : items) item = std::string(trim(item));
  return items;
}

std::string spell(double value) { return fmt::to_string(value); }

std::string join_list(std::span<const std::string> items) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) text += ',';
    for (const char letter : item) text += letter == ',' ? "\\," : std::string(1, letter);
  }
  return text;
}

std::string join_choices(std::span<const std::string_view> names) { return fmt::format("{}", fmt::join(names, "|")); }

}  // namespace spinet::detail
