#include "data/letter_case.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/text.h"
#include "data/cells.h"
#include "data/text_index.h"

namespace spinet {
namespace {

enum class Capitals { none, all, of_words, first };

/// Empty for a text with fewer than two letters, or one that is not UTF-8.
std::string with_capitals(std::string_view text, Capitals capitals) {
  std::string result;
  size_t letters = 0;
  for (bool starts_word = true; !text.empty();) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    if (size < 0) return {};
    text.remove_prefix(size);
    const bool is_capital = capitals == Capitals::all || (capitals == Capitals::of_words && starts_word) ||
                            (capitals == Capitals::first && letters == 0);
    const bool is_letter = utf8proc_toupper(code) != utf8proc_tolower(code);
    letters += is_letter ? 1 : 0;
    starts_word = !is_letter;
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto length =
        utf8proc_encode_char(is_capital ? utf8proc_toupper(code) : utf8proc_tolower(code), bytes.data());
    result.append(bytes.begin(), bytes.begin() + length);
  }
  return letters < 2 ? std::string() : result;
}

}  // namespace

OtherCases other_cases(std::span<const std::string> categories, std::span<const std::string> missing) {
  constexpr size_t kMostCategories = 1000;
  if (categories.size() > kMostCategories) return {};
  std::vector<std::string> folded(categories.size());
  std::ranges::transform(categories, folded.begin(), fold_case);
  if (TextIndex(folded).has_repeats()) return {};
  const TextIndex own(categories);
  OtherCases spellings;
  for (std::int32_t code = 0; code < std::ssize(categories); ++code) {
    for (const Capitals capitals : {Capitals::none, Capitals::all, Capitals::of_words, Capitals::first}) {
      std::string text = with_capitals(categories[code], capitals);
      const bool is_taken = own.find(text) || is_missing_mark(text) || std::ranges::count(missing, text) > 0;
      if (!text.empty() && !is_taken && !parse_double(text)) spellings.try_emplace(std::move(text), code);
    }
  }
  return spellings;
}

}  // namespace spinet
