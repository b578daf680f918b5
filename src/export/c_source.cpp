#include "export/c_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.h"

namespace spinet::graph {
namespace {

constexpr std::size_t kLongestLiteral = 4095;  // what C99 promises
constexpr std::size_t kPointerBytes = 4;

constexpr std::string_view kReservedNames =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t class "
    "co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum errno explicit export extern false far float for friend "
    "goto i386 if imaginary inline int interface linux long math_errhandling mips mutable namespace near new noexcept "
    "noreturn not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "restrict return short signed size_t sizeof small sparc static static_assert static_cast stderr stdin stdout "
    "struct sun switch template this thread_local throw true try typedef typeid typename typeof union unix unsigned "
    "using virtual void volatile wchar_t while xor xor_eq ";

constexpr std::string_view kKeyHelpers = R"(
typedef struct @_key {
  const char *text;
  int32_t code;
} @_key;

/* The code of the first `length` bytes of `text` among sorted keys, or -1. */
@@_STATIC inline int32_t @_find(const @_key *keys, size_t count, const char *text, size_t length) {
  while (count > 0) {
    const @_key *middle = keys + count / 2;
    const int order = strncmp(middle->text, text, length);
    if (order == 0 && middle->text[length] == 0) return middle->code;
    if (order < 0) keys = middle + 1;
    count = order < 0 ? count - count / 2 - 1 : count / 2;
  }
  return -1;
}
)";

bool is_lower_letter(char c) { return c >= 'a' && c <= 'z'; }
bool is_c_letter(char c) { return is_lower_letter(c) || (c >= 'A' && c <= 'Z'); }
bool is_c_name_part(char c) { return is_c_letter(c) || c == '_' || (c >= '0' && c <= '9'); }

/// Items with commas, in indented lines of about 120 characters.
class ItemLines {
 public:
  void add(std::string_view item) {
    if (text_.empty() || text_.size() - line_start_ + item.size() > 118) {
      line_start_ = text_.size();
      text_ += "\n ";
    }
    text_.append(" ").append(item).append(",");
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string c_literal(std::string_view text) {
  if (text.size() > kLongestLiteral || text.find('\0') != text.npos) {
    refuse("C cannot hold the text '{:.40}': it has a zero byte or over {} bytes. Export to ONNX instead",
           text.substr(0, text.find('\0')), kLongestLiteral);
  }
  std::string literal = "\"";
  for (const char c : text) {
    const char last = literal.back();
    const bool pairs_up = (c == '/' && last == '*') || (c == '*' && last == '/') || (c == '?' && last == '?');
    if (const auto byte = static_cast<unsigned char>(c); byte < ' ' || byte > '~' || pairs_up) {
      literal += fmt::format("\\{:03o}", byte);
    } else {
      if (c == '"' || c == '\\') literal += '\\';
      literal += c;
    }
  }
  return literal + '"';
}

std::string c_identifier(std::string_view text, std::string_view fallback) {
  constexpr std::size_t kLongestName = 48;
  std::string name;
  char before = 0;
  for (const char c : text.substr(0, kLongestName)) {
    if (is_lower_letter(std::exchange(before, c)) && c >= 'A' && c <= 'Z') name += '_';
    if (is_c_name_part(c) && c != '_') {
      name += is_c_letter(c) ? static_cast<char>(c | 0x20) : c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty() || !is_c_letter(name[0])) return std::string(fallback) + (name.empty() ? "" : "_") + name;
  return kReservedNames.find(" " + name + " ") == kReservedNames.npos ? name : name + '_';
}

bool is_c_prefix(std::string_view text) { return is_c_letter(text[0]) && std::ranges::all_of(text, is_c_name_part); }

std::string_view c_name(CType type) {
  return std::to_array<std::string_view>({"int8_t", "int32_t", "float", "double"})[static_cast<std::size_t>(type)];
}

std::string c_number(double value, CType type) {
  if (type == CType::int8 || type == CType::int32) return fmt::to_string(static_cast<int>(value));
  const bool single = type == CType::float32;
  if (single) value = static_cast<float>(value);
  if (!std::isfinite(value)) return std::isnan(value) ? "NAN" : (value > 0 ? "INFINITY" : "-INFINITY");
  std::string text =
      single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);  // reads back exactly
  if (text.find_first_of(".e") == text.npos) text += ".0";
  return single ? text + 'f' : text;
}

std::string CSource::fill(std::string_view pattern, Values values) const {
  std::size_t likely_size = 2 * pattern.size();
  for (const auto& value : values) likely_size += value.second.size();
  std::string text;
  text.reserve(likely_size);
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern.substr(at, 2) == "@@") {
      for (const char c : prefix_) text += is_lower_letter(c) ? static_cast<char>(c - 'a' + 'A') : c;
      ++at;
    } else if (pattern[at] == '@') {
      text += prefix_;
    } else if (pattern[at] == '$' && at + 1 < pattern.size() && is_lower_letter(pattern[at + 1])) {
      const std::string_view word(&pattern[at + 1],
                                  std::find_if_not(pattern.begin() + at + 1, pattern.end(), is_lower_letter));
      const auto* value = std::ranges::find(values, word, [](const auto& pair) { return pair.first; });
      if (value == values.end()) throw Error(fmt::format("a pattern has no value for ${}", word));
      text += value->second;
      at += word.size();
    } else {
      text += pattern[at];
    }
  }
  return text;
}

std::string CSource::unique(const std::string& name) {
  std::string result = name;
  for (int n = 2; !names_.insert(result).second; ++n) result = fmt::format("{}_{}", name, n);
  return prefix_ + "_" + result;
}

std::string CSource::add_table(const std::string& name, std::string_view type, std::size_t count,
                               std::string_view items) {
  std::string result = unique(name);
  definitions_ += fmt::format("\n{} {} {}[{}] = {{", fill("@@_STATIC const"), type, result, count);
  definitions_.append(items).append("\n};\n");
  return result;
}

std::string CSource::numbers(const std::string& name, CType type, std::span<const double> values) {
  if (values.empty()) return numbers(name, type, std::array{0.0});  // C has no empty arrays
  table_bytes_ += values.size() * (type == CType::int8 ? 1 : (type == CType::float64 ? 8 : 4));
  ItemLines lines;
  for (const double value : sizes_only_ ? values.first(0) : values) lines.add(c_number(value, type));
  return add_table(name, c_name(type), values.size(), lines.text());
}

std::string CSource::strings(const std::string& name, std::span<const std::string> texts) {
  ItemLines lines;
  for (const std::string& text : texts) {
    table_bytes_ += kPointerBytes + text.size() + 1;
    if (!sizes_only_) lines.add(c_literal(text));
  }
  return add_table(name, "char *const", texts.size(), lines.text());
}

std::string CSource::keys(const std::string& name, Keys keys) {
  need(kKeyHelpers);
  if (keys.empty()) keys.emplace_back("", -1);
  std::ranges::sort(keys);
  ItemLines lines;
  for (const auto& [text, code] : keys) {
    table_bytes_ += 2 * kPointerBytes + text.size() + 1;
    if (!sizes_only_) lines.add(fmt::format("{{{}, {}}}", c_literal(text), code));
  }
  return add_table(name, prefix_ + "_key", keys.size(), lines.text());
}

void CSource::need(std::string_view pattern) {
  if (helpers_.insert(pattern).second) definitions_ += fill(pattern);
}

}  // namespace spinet::graph
