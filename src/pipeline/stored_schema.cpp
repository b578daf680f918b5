#include "pipeline/stored_schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "data/file_layout.h"
#include "data/text_index.h"
#include "formats/csv/chunk.h"

namespace spinet {
namespace {

constexpr size_t kLongestShortList = 1000;

/// The names of a list's two tensors.
struct ListKeys {
  std::string bytes;
  std::string ends;
};

ListKeys category_keys(size_t input) {
  return {fmt::format("input{}.categories", input), fmt::format("input{}.category_ends", input)};
}

ListKeys column_keys() { return {"columns.texts", "columns.text_ends"}; }

bool is_sound_text(std::string_view text) { return find_invalid_text(text) == text.npos; }

class ListWriter {
 public:
  void add(std::string_view text) {
    bytes_.insert(bytes_.end(), text.begin(), text.end());
    ends_.push_back(static_cast<std::int32_t>(bytes_.size()));
    is_sound_ = is_sound_ && is_sound_text(text);
  }

  /// Returns false for a list that could not be read back.
  bool store(const ListKeys& keys, State& state) && {
    if (!is_sound_ || bytes_.size() > std::numeric_limits<std::int32_t>::max()) return false;
    state.tensors[keys.bytes] = {{bytes_.size()}, std::move(bytes_)};
    state.tensors[keys.ends] = {{ends_.size()}, std::move(ends_)};
    return true;
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::vector<std::int32_t> ends_;
  bool is_sound_ = true;
};

class ListReader {
 public:
  ListReader(const ListKeys& keys, const State& state)
      : key_(keys.bytes), ends_(state.values<std::int32_t>(keys.ends, {state.extent(keys.ends, 0)})) {
    const auto bytes = state.values<std::uint8_t>(key_, {state.extent(key_, 0)});
    text_ = {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    require(is_sound_text(text_));
  }

  size_t left() const { return ends_.size(); }

  std::string_view next() {
    require(left() > 0 && start_ <= ends_[0] && ends_[0] <= std::ssize(text_));
    const std::int32_t end = ends_[0];
    require(end == std::ssize(text_) || (text_[end] & 0xc0) != 0x80);  // not within a character
    const std::string_view text = text_.substr(start_, end - start_);
    start_ = end;
    ends_ = ends_.subspan(1);
    return text;
  }

  std::vector<std::string> take(size_t count) {
    require(count <= left());
    std::vector<std::string> texts(count);
    for (std::string& text : texts) text = next();
    return texts;
  }

  void require(bool holds) const {
    if (!holds) refuse("the list in the tensor '{}' is damaged", key_);
  }

 private:
  std::string key_;
  std::span<const std::int32_t> ends_;
  std::string_view text_;
  std::int32_t start_ = 0;
};

void store_categories(std::vector<std::string>& categories, size_t input, State& state) {
  if (categories.size() <= kLongestShortList) return;
  ListWriter list;
  for (const std::string& text : categories) list.add(text);
  if (std::move(list).store(category_keys(input), state)) categories.clear();
}

void load_categories(InputSpec& spec, size_t input, const State& state) {
  const bool takes_list = spec.kind == ColumnKind::category || spec.kind == ColumnKind::text;
  if (!takes_list || !spec.categories.empty() || !state.has(category_keys(input).ends)) return;
  ListReader list(category_keys(input), state);
  const std::vector<std::string>& values = spec.categories = list.take(list.left());
  const bool ascends = std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
  list.require(std::ranges::none_of(values, &std::string::empty) && (ascends || !TextIndex(values).has_repeats()));
}

/// The names of a wide table's inputs and columns, and its summary, become one list. Neighbouring inputs that are then
/// alike become one, and `runs` says how many each stands for. Returns the counts that `unpack_columns` needs.
Json pack_columns(Schema& schema, State& state) {
  ListWriter list;
  for (const InputSpec& input : schema.inputs) list.add(input.name);
  for (const std::string& name : schema.layout.names) list.add(name);
  for (const ColumnSummary& line : schema.summary) {
    for (const std::string* text : {&line.name, &line.kind, &line.detail}) list.add(*text);
  }
  if (!std::move(list).store(column_keys(), state)) return {};
  std::vector<InputSpec> unlike;
  std::vector<size_t> runs;
  for (InputSpec& input : schema.inputs) {
    input.name.clear();
    if (!unlike.empty() && unlike.back() == input && input.categories.empty()) {
      ++runs.back();
    } else {
      unlike.push_back(std::move(input));
      runs.push_back(1);
    }
  }
  Json counts{{"runs", runs}, {"names", schema.layout.names.size()}};
  schema.inputs = std::move(unlike);
  schema.layout.names.clear();
  schema.summary.clear();
  return counts;
}

void unpack_columns(const Json& counts, const State& state, Schema& schema) {
  ListReader list(column_keys(), state);
  const Json& runs = counts.at("runs");
  list.require(runs.is_array() && runs.size() == schema.inputs.size());
  std::vector<InputSpec> inputs;
  inputs.reserve(list.left() / 4);
  for (size_t i = 0; i < runs.size(); ++i) {
    const size_t run = count_from(runs[i]);
    list.require(run == 1 || (run > 1 && schema.inputs[i].categories.empty()));
    for (size_t k = 0; k < run; ++k) inputs.emplace_back(schema.inputs[i]).name = list.next();
  }
  schema.inputs = std::move(inputs);
  schema.layout.names = list.take(count_from(counts.at("names")));
  schema.summary.resize(list.left() / 3);
  for (ColumnSummary& line : schema.summary) {
    for (std::string* text : {&line.name, &line.kind, &line.detail}) *text = list.next();
  }
}

}  // namespace

Json store_schema(Schema schema, State& state) {
  for (size_t i = 0; i < schema.inputs.size(); ++i) store_categories(schema.inputs[i].categories, i, state);
  Json counts = schema.summary.size() > kLongestShortList ? pack_columns(schema, state) : Json();
  Json json = schema;
  if (!counts.is_null()) json["packed"] = std::move(counts);
  return json;
}

Schema load_schema(const Json& json, const State& state) {
  auto schema = json.get<Schema>();
  if (json.contains("packed")) unpack_columns(json.at("packed"), state, schema);
  for (size_t i = 0; i < schema.inputs.size(); ++i) load_categories(schema.inputs[i], i, state);
  return schema;
}

}  // namespace spinet
