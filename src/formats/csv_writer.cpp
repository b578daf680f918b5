#include "spinet/csv_writer.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"

namespace spinet {
namespace {

// OWASP's list of the characters that start a formula. Spreadsheets skip blanks in front of them.
bool runs_as_formula(std::string_view cell) {
  if (cell.starts_with('\t') || cell.starts_with('\r')) return true;
  const std::string_view text = trim(cell);
  if (text.starts_with('=') || text.starts_with('@')) return true;
  if (!text.starts_with('+') && !text.starts_with('-')) return false;
  return text.size() > 1 && !std::isfinite(parse_double(text).value_or(NAN));
}

// Semicolons and tabs too: a spreadsheet that splits at them would start a cell, and so a formula, after one.
bool needs_quotes(std::string_view cell) {
  const auto special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t'; };
  return cell.starts_with(' ') || cell.ends_with(' ') || std::ranges::any_of(cell, special);
}

template <class Number>
std::string_view spell_number(Number value, std::array<char, 32>& buffer) {
  if (std::isnan(value)) return {};
  return {buffer.data(), fmt::format_to(buffer.data(), FMT_COMPILE("{}"), value)};
}

}  // namespace

void CsvWriter::text(std::string_view cell) {
  const bool neutralise = runs_as_formula(cell);
  if (!needs_quotes(cell)) {
    if (!neutralise) return append(cell);
    append("'");
    out_ += cell;
    return;
  }
  append(neutralise ? "\"'" : "\"");
  for (const char c : cell) out_.append(c == '"' ? 2 : 1, c);
  out_ += '"';
}

void CsvWriter::number(float value) {
  std::array<char, 32> buffer;
  append(spell_number(value, buffer));
}

void CsvWriter::number(double value) {
  std::array<char, 32> buffer;
  append(spell_number(value, buffer));
}

void CsvWriter::integer(std::int64_t value) {
  const fmt::format_int digits(value);
  append({digits.data(), digits.size()});
}

void CsvWriter::end_row() {
  if (cells_ == 1 && last_is_empty_) out_ += "\"\"";  // readers skip an empty line
  out_ += '\n';
  cells_ = 0;
}

void CsvWriter::append(std::string_view cell) {
  if (cells_++ > 0) out_ += ',';
  out_ += cell;
  last_is_empty_ = cell.empty();
}

}  // namespace spinet
