#include "pipeline/long_lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/errors.h"
#include "data/text_index.h"
#include "formats/csv/chunk.h"

namespace spinet {
namespace {

constexpr size_t kLongestShortList = 1000;

std::string bytes_key(size_t input) { return fmt::format("input{}.categories", input); }
std::string ends_key(size_t input) { return fmt::format("input{}.category_ends", input); }

bool is_sound_text(std::string_view text) { return find_invalid_text(text) == text.npos; }

}  // namespace

void store_long_lists(Schema& schema, State& state) {
  for (size_t input = 0; input < schema.inputs.size(); ++input) {
    std::vector<std::string>& list = schema.inputs[input].categories;
    if (list.size() <= kLongestShortList || !std::ranges::all_of(list, is_sound_text)) continue;
    std::vector<std::uint8_t> bytes;
    std::vector<std::int32_t> ends;
    for (const std::string& text : list) {
      bytes.insert(bytes.end(), text.begin(), text.end());
      ends.push_back(static_cast<std::int32_t>(bytes.size()));
    }
    if (bytes.size() > std::numeric_limits<std::int32_t>::max()) continue;
    state.tensors[bytes_key(input)] = {{bytes.size()}, bytes};
    state.tensors[ends_key(input)] = {{ends.size()}, ends};
    list.clear();
  }
}

void load_long_lists(Schema& schema, State& state) {
  for (size_t input = 0; input < schema.inputs.size(); ++input) {
    InputSpec& spec = schema.inputs[input];
    const bool takes_list = spec.kind == ColumnKind::category || spec.kind == ColumnKind::text;
    if (!takes_list || !spec.categories.empty() || !state.tensors.contains(ends_key(input))) continue;
    const auto require = [&](bool holds) {
      if (!holds) refuse("the list of categories of column '{:.60}' is damaged", spec.name);
    };
    const auto bytes = state.values<std::uint8_t>(bytes_key(input), {state.extent(bytes_key(input), 0)});
    const auto ends = state.values<std::int32_t>(ends_key(input), {state.extent(ends_key(input), 0)});
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    require(is_sound_text(text));
    spec.categories.reserve(ends.size());
    std::int32_t start = 0;
    for (const std::int32_t end : ends) {
      require(start < end && end <= std::ssize(bytes));
      require(end == std::ssize(bytes) || (bytes[end] & 0xc0) != 0x80);  // not within a character
      spec.categories.emplace_back(text.substr(start, end - start));
      start = end;
    }
    const bool ascends = std::ranges::adjacent_find(spec.categories, std::greater_equal()) == spec.categories.end();
    require(ascends || !TextIndex(spec.categories).has_repeats());
    state.tensors.erase(bytes_key(input));
    state.tensors.erase(ends_key(input));
  }
}

}  // namespace spinet
