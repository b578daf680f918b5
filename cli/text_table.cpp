#include "text_table.h"

#include <algorithm>

namespace spinet::cli {
namespace {

std::size_t code_points(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string format_table(const TextRows& rows, std::string_view alignment) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], code_points(row[c]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string cell = printable(row[c]);
      const std::string gap(widths[c] - code_points(cell), ' ');
      line += alignment[std::min(c, alignment.size() - 1)] == '>' ? gap + cell : cell + gap;
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string printable(std::string_view text, std::string_view allowed) {
  std::string result(text);
  const auto is_control = [&](unsigned char c) { return (c < ' ' || c == 0x7f) && allowed.find(c) == allowed.npos; };
  std::replace_if(result.begin(), result.end(), is_control, '?');
  return result;
}

}  // namespace spinet::cli
