// Schemas and targets in a model file, which may have been written by anyone.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "core/function_ref.h"
#include "data/file_layout.h"
#include "data/schema.h"
#include "data/target.h"
#include "data/text_index.h"

namespace spinet {
namespace {

/// Indices of sparse entries have 32 bits.
constexpr size_t kMaxBlockCols = std::numeric_limits<std::uint32_t>::max();

void require_valid(bool holds, std::string_view what) {
  if (!holds) refuse("the model's description of its columns is damaged: {}", what);
}

/// Turns the JSON library's errors into ours.
void read_checked(FunctionRef<void()> read) {
  try {
    read();
  } catch (const Json::exception& error) {
    require_valid(false, error.what());
  }
}

const Json& list_at(const Json& json, const char* key) {
  require_valid(json.at(key).is_array(), fmt::format("'{}' is no list", key));
  return json.at(key);
}

size_t size_in(const Json& json) {
  require_valid(json.is_number_integer() && json >= 0 && json <= kMaxBlockCols, "a size is out of range");
  return json.get<size_t>();
}

std::vector<size_t> shape_at(const Json& json, const char* key) {
  std::vector<size_t> shape;
  for (const Json& size : list_at(json, key)) shape.push_back(size_in(size));
  return shape;
}

void require_distinct(const std::vector<std::string>& values, std::string_view what) {
  require_valid(!TextIndex(values).has_repeats(), fmt::format("{} repeat", what));
}

// Only what differs from the default is written: there may be 100,000 inputs.
Json input_json(const InputSpec& input) {
  Json json{{"name", input.name}, {"kind", name_of(input.kind)}};
  if (!input.categories.empty()) json["categories"] = input.categories;
  if (input.has_rare) json["has_rare"] = true;
  if (input.has_strays) json["has_strays"] = true;
  if (input.word_pairs) json["word_pairs"] = true;
  if (input.is_spelled) json["is_spelled"] = true;
  if (!input.currency.empty()) json["currency"] = input.currency;
  if (input.date_order) json["date_order"] = name_of(*input.date_order);
  return json;
}

InputSpec input_from(const Json& json) {
  InputSpec input{.name = json.at("name"),
                  .kind = from_name<ColumnKind>(json.at("kind").get<std::string>()),
                  .categories = json.value("categories", std::vector<std::string>()),
                  .has_rare = json.value("has_rare", false),
                  .has_strays = json.value("has_strays", false),
                  .word_pairs = json.value("word_pairs", false),
                  .is_spelled = json.value("is_spelled", false),
                  .currency = json.value("currency", "")};
  if (json.contains("date_order")) input.date_order = from_name<DateOrder>(json.at("date_order").get<std::string>());
  if (input.categories.empty()) return input;
  const bool are_spellings = input.kind == ColumnKind::boolean && input.categories.size() == 2;
  require_valid(input.kind == ColumnKind::category || input.kind == ColumnKind::text || are_spellings,
                "a number has categories");
  require_distinct(input.categories, "categories");
  require_valid(std::ranges::find(input.categories, "") == input.categories.end(), "a category is empty");
  return input;
}

}  // namespace

void to_json(Json& json, const Schema& schema) {
  json = {{"inputs", Json::array()},  {"block_cols", schema.block_cols}, {"block_shape", schema.block_shape},
          {"summary", Json::array()}, {"targets", schema.targets},       {"layout", schema.layout}};
  if (!schema.constant_numbers.empty()) json["constant_numbers"] = schema.constant_numbers;
  Json& inputs = json["inputs"];
  for (const InputSpec& input : schema.inputs) inputs.push_back(input_json(input));
  Json& summary = json["summary"];
  for (const ColumnSummary& line : schema.summary) summary.push_back(Json::array({line.name, line.kind, line.detail}));
}

void from_json(const Json& json, Schema& schema) {
  read_checked([&] {
    schema = {.block_cols = size_in(json.at("block_cols")),
              .block_shape = shape_at(json, "block_shape"),
              .constant_numbers = json.value("constant_numbers", std::vector<std::string>()),
              .targets = json.at("targets"),
              .layout = json.at("layout")};
    for (const Json& input : list_at(json, "inputs")) schema.inputs.push_back(input_from(input));
    for (const Json& line : list_at(json, "summary")) schema.summary.push_back({line.at(0), line.at(1), line.at(2)});
  });
  require_valid(!schema.inputs.empty() || schema.block_cols > 0, "there are no inputs");
  require_valid(schema.layout.index_base <= 1, "the index base is neither 0 nor 1");
  require_valid(schema.layout.marks.decimal == '.' || schema.layout.marks.decimal == ',',
                "the decimal mark is unknown");
  require_valid(schema.layout.block_cols <= kMaxBlockCols, "a size is out of range");
  double cells = 1;
  for (const size_t size : schema.block_shape) cells *= static_cast<double>(size);
  require_valid(schema.block_shape.empty() || cells == static_cast<double>(schema.block_cols),
                "the image shape does not match the number of inputs");
}

void to_json(Json& json, const TargetSpec& target) {
  json = {{"task", name_of(target.task)},
          {"names", target.names},
          {"labels", target.labels},
          {"task_inferred", target.task_inferred}};
  if (target.task == Task::unsupervised) json["features"] = target.features;
  if (!target.currencies.empty()) json["currencies"] = target.currencies;
}

void from_json(const Json& json, TargetSpec& target) {
  read_checked([&] {
    target = {.task = from_name<Task>(json.at("task").get<std::string>()),
              .names = json.at("names"),
              .labels = json.at("labels"),
              .task_inferred = json.at("task_inferred")};
    if (target.task == Task::unsupervised) target.features = size_in(json.at("features"));
    target.currencies = json.value("currencies", target.currencies);
  });
  if (target.task == Task::classification) {
    require_valid(target.names.size() == 1, "classes need one target");
    require_valid(target.labels.size() >= 2 && target.labels.size() <= kMaxClasses, "too few or too many classes");
  } else if (target.task == Task::regression) {
    require_valid(!target.names.empty() && target.labels.empty(), "a regression needs targets, and has no labels");
  }
  require_distinct(target.names, "targets");
  require_distinct(target.labels, "labels");
}

}  // namespace spinet
