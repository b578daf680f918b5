#include "byte_size.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "spinet/error.h"
#include "spinet/option.h"

namespace spinet::cli {

std::size_t parse_byte_size(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  std::string unit;
  for (const unsigned char c : text.substr(digits.size()))
    unit.append(c == ' ' ? 0 : 1, static_cast<char>(std::tolower(c)));
  if (unit.ends_with('b')) unit.pop_back();
  const bool is_binary = unit.size() == 2 && unit.ends_with('i');
  if (is_binary) unit.pop_back();
  const std::size_t power = unit.empty() ? 0 : std::string_view(" kmgt").find(unit);
  double number = 0;
  if (std::ranges::count(digits, '.') < std::min<std::ptrdiff_t>(2, std::ssize(digits))) detail::parse(digits, number);
  const double bytes = number * std::pow(is_binary ? 1024 : 1000, power);
  if (unit.size() > 1 || power == std::string_view::npos || !(bytes >= 1 && bytes < 1e18)) {
    throw InputError(fmt::format("expected a size such as 500M, 1.5G or 512MiB, got '{}'", text));
  }
  return static_cast<std::size_t>(bytes);
}

}  // namespace spinet::cli
