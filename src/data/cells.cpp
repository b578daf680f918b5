#include "data/cells.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <memory>
#include <string>

#include "core/text.h"

namespace spinet {
namespace {

using Spellings = std::initializer_list<std::string_view>;

bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

bool take_prefix(std::string_view& text, Spellings prefixes) {
  const auto* found = std::ranges::find_if(prefixes, [&](std::string_view p) { return text.starts_with(p); });
  if (found != prefixes.end()) text.remove_prefix(found->size());
  return found != prefixes.end();
}

bool take_suffix(std::string_view& text, Spellings suffixes) {
  const auto* found = std::ranges::find_if(suffixes, [&](std::string_view s) { return text.ends_with(s); });
  if (found != suffixes.end()) text.remove_suffix(found->size());
  return found != suffixes.end();
}

const Spellings kCellSpaces = {" ", "\t", "\u00a0", "\u202f", "\u2009", "\r", "\n"};
const Spellings kCurrencySigns = {"R$", "$", "€", "£", "¥", "₹"};
const Spellings kMinusSigns = {"-", "\u2212"};

std::string_view without_spaces(std::string_view text) {
  while (take_prefix(text, kCellSpaces) || take_suffix(text, kCellSpaces)) {
  }
  return text;
}

bool take_thousands_mark(std::string_view& text, char mark) {
  if (mark == ' ') return take_prefix(text, kCellSpaces);
  if (mark == '\'') return take_prefix(text, {"'", "\u2019"});
  return mark != 0 && take_prefix(text, {std::string_view(&mark, 1)});
}

// Groups have three digits, or in India two before the last.
std::optional<double> parse_magnitude(std::string_view text, NumberMarks marks) {
  std::string plain;
  for (bool first = true;; first = false) {
    const auto digits = static_cast<std::size_t>(std::ranges::find_if_not(text, is_ascii_digit) - text.begin());
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    if (!take_thousands_mark(text, marks.thousands)) {
      if (!first && digits != 3) return std::nullopt;
      break;
    }
    const bool indian = digits == 2 && marks.thousands == ',';
    if (first ? digits == 0 || digits > 3 || plain[0] == '0' : digits != 3 && !indian) return std::nullopt;
  }
  if (text.starts_with(marks.decimal)) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (plain.empty() || text.find('.') != std::string_view::npos) return std::nullopt;
  return parse_double(plain += text);
}

}  // namespace

std::span<const std::string_view> missing_marks() {
  static constexpr auto kMarks = std::to_array<std::string_view>(
      {"",        "na",      "n/a",   "?",     "nan",    "null",   "none",   "-",   "--",       ".",      "#n/a",
       "#na",     "<na>",    "n.a.",  "-nan",  "nil",    "\\n",    "(null)", "nat", "missing",  "\u2013", "\u2014",
       "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#nv",    "..",  "undefined"});
  return kMarks;
}

bool is_missing_mark(std::string_view cell) {
  if (!cell.empty() && is_ascii_digit(cell.back())) return false;
  cell = without_spaces(cell);
  const auto same = [](char c, char lower) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == lower; };
  return std::ranges::any_of(missing_marks(),
                             [&](std::string_view mark) { return std::ranges::equal(cell, mark, same); });
}

std::optional<double> parse_number(std::string_view cell, NumberMarks marks) {
  if (const auto plain = parse_double(cell); plain && (marks.decimal == '.' || cell.find('.') == cell.npos)) {
    return std::isnan(*plain) ? std::nullopt : plain;
  }
  cell = without_spaces(cell);
  if (const auto plain = parse_double(cell); plain && std::isinf(*plain)) return plain;
  bool negative = cell.starts_with('(') && cell.ends_with(')');  // as accountants write it
  if (negative) cell = cell.substr(1, cell.size() - 2);
  const auto take_sign = [&] { negative = negative || (!take_prefix(cell, {"+"}) && take_prefix(cell, kMinusSigns)); };
  take_sign();
  // As ledgers write it. Without decimals it could be a grade or an open range.
  if (!negative && cell.find(marks.decimal) != cell.npos) negative = take_suffix(cell, kMinusSigns);
  const bool percent = take_suffix(cell, {"%"});
  if (!percent && !take_suffix(cell, kCurrencySigns) && take_prefix(cell, kCurrencySigns)) {
    cell = without_spaces(cell);
    take_sign();
  }
  const auto magnitude = parse_magnitude(without_spaces(cell), marks);
  if (!magnitude) return std::nullopt;
  return (negative ? -*magnitude : *magnitude) / (percent ? 100 : 1);
}

std::string_view currency_sign(std::string_view cell) {
  const auto* found =
      std::ranges::find_if(kCurrencySigns, [&](std::string_view s) { return cell.find(s) != cell.npos; });
  return found == kCurrencySigns.end() ? std::string_view() : *found;
}

std::optional<std::string> composed_spelling(std::string_view cell) {
  constexpr unsigned char kFirstCombiningByte = 0xCC;  // of U+0300
  if (std::ranges::none_of(cell, [](unsigned char c) { return c >= kFirstCombiningByte; })) return std::nullopt;
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(cell.data()), std::ssize(cell), &bytes,
                                 static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) return std::nullopt;
  std::string composed(bytes, bytes + size);
  return composed == cell ? std::nullopt : std::optional(std::move(composed));
}

}  // namespace spinet
