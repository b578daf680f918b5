#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>

namespace spinet {

/// Spellings, each with the index of its category.
using OtherCases = std::map<std::string, std::int32_t, std::less<>>;

/// The categories as people also type them: "new york", "NEW YORK", "New York" and "New york". It is a list, not a
/// rule, so that exported models can hold it. It is empty where case may carry meaning, as in a column that has both
/// "a" and "A" or very many codes. A single letter has no other spelling, and none is among the `missing` marks.
OtherCases other_cases(std::span<const std::string> categories, std::span<const std::string> missing);

}  // namespace spinet
