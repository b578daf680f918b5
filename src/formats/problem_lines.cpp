#include "formats/problem_lines.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.h"
#include "data/cells.h"
#include "formats/text_lines.h"

namespace spinet {
namespace {

bool starts_with_word(std::string_view line, char letter) {
  return !line.empty() && (line[0] | 0x20) == letter && (line.size() == 1 || line[1] == ' ' || line[1] == '\t');
}

// Only above and below a line such as "p qubo 0 4 4 6" is "c" a comment: elsewhere it can be a variable's name.
bool has_program_line(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (line.empty() || line[0] == '#' || starts_with_word(line, 'c')) continue;
    return starts_with_word(line, 'p') && fold_case(trim(line.substr(1))).starts_with("qubo");
  }
  return false;
}

// In "1 2 0,5" the comma belongs to the number.
char field_separator(std::string_view line) {
  constexpr auto kNone = std::string_view::npos;
  if (line.find(';') != kNone) return ';';
  const std::size_t comma = line.find(',');
  const bool has_tab = line.find('\t') != kNone;
  if (comma == kNone) return has_tab && (line[0] < '0' || line[0] > '9') ? '\t' : ' ';
  if (has_tab) return '\t';
  const bool is_decimal = comma == line.rfind(',') && comma > line.rfind(' ') &&
                          std::count(line.begin(), line.end(), ' ') >= 2 && parse_double(line.substr(comma - 1, 1));
  return is_decimal ? ' ' : ',';
}

}  // namespace

ProblemLines::ProblemLines(std::string_view text, std::string_view source)
    : rest_(without_byte_order_mark(text)), source_(source), c_starts_comment_(has_program_line(rest_)) {
  advance();
}

void ProblemLines::advance() {
  fields_.clear();
  while (fields_.empty() && !rest_.empty()) {
    const std::string_view line = trim(take_line(rest_));
    ++line_;
    if (line.empty()) continue;
    if (line[0] != '#' && line[0] != '%' && !(c_starts_comment_ && starts_with_word(line, 'c'))) {
      split(line);
    } else if (line.find_first_of("=:") != std::string_view::npos) {
      settings_.push_back(line.substr(1));
    }
  }
}

void ProblemLines::split(std::string_view line) {
  separator_ = field_separator(line);
  while (!line.empty()) {
    if (!is_delimited() && line[0] == '#') break;
    const std::size_t closing = line[0] == '"' ? line.find('"', 1) : std::string_view::npos;
    const bool quoted = closing != std::string_view::npos;
    const auto end = std::find_if(line.begin() + (quoted ? closing : 0), line.end(),
                                  [&](char c) { return c == separator_ || (c == '\t' && separator_ == ' '); });
    std::string_view field = trim({line.begin(), end});
    if (quoted && field.back() == '"') field = trim(field.substr(1, field.size() - 2));
    fields_.push_back(field);
    line = trim({end == line.end() ? end : end + 1, line.end()});
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

std::optional<double> ProblemLines::number(std::size_t field) const {
  const std::string_view text = fields_[field];
  if (const std::optional<double> plain = parse_double(text)) return plain;
  const std::size_t comma = text.find(',');
  const std::size_t point = text.find('.');
  if (comma == std::string_view::npos) return parse_number(text);
  if (point != std::string_view::npos)
    return parse_number(text, comma < point ? NumberMarks{'.', ','} : NumberMarks{',', '.'});
  std::string pointed(text);
  pointed[comma] = '.';
  const std::optional<double> value = parse_double(pointed);
  if (value && separator_ != ';' && text.size() == comma + 4 && std::abs(*value) >= 1) {
    refuse_line("the comma in '{}' could mark decimals or thousands; write the number without it", text);
  }
  return value;
}

std::optional<std::uint64_t> ProblemLines::whole_number(std::size_t field) const {
  const std::string_view text = fields_[field];
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;
  const double real = parse_double(text).value_or(-1);  // NumPy saves indices as 1.000e+00
  if (!(real >= 0 && real < 0x1p53) || real != std::floor(real)) return std::nullopt;
  return static_cast<std::uint64_t>(real);
}

std::optional<std::string_view> ProblemLines::setting(std::string_view key) const {
  for (const std::string_view comment : settings_) {
    const std::size_t mark = comment.find_first_of("=:");
    if (fold_case(trim(comment.substr(0, mark))) == key) return trim(comment.substr(mark + 1));
  }
  return std::nullopt;
}

}  // namespace spinet
