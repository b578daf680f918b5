#include "data/file_layout.h"

#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "spinet/option.h"

namespace spinet {
namespace {

std::string mark_as_text(char mark) { return mark == 0 ? std::string() : std::string(1, mark); }
char mark_from_text(const Json& text) { return text.get<std::string>()[0]; }

}  // namespace

std::size_t count_from(const Json& json) {
  if (!json.is_number_integer() || json < 0) refuse("its description has {:.40} in place of a count", json.dump());
  return json.get<std::size_t>();
}

void to_json(Json& json, const FileLayout& layout) {
  json["format"] = name_of(layout.format);
  json["header"] = layout.header;
  json["names"] = layout.names;
  json["separator"] = mark_as_text(layout.separator);
  json["quote"] = mark_as_text(layout.quote);
  json["decimal"] = mark_as_text(layout.marks.decimal);
  json["thousands"] = mark_as_text(layout.marks.thousands);
  json["missing"] = layout.missing;
  json["index_base"] = layout.index_base;
  json["block_cols"] = layout.block_cols;
  json["block_shape"] = layout.block_shape;
}

void from_json(const Json& json, FileLayout& layout) {
  layout.format = from_name<FileFormat>(json.at("format").get<std::string>());
  json.at("header").get_to(layout.header);
  json.at("names").get_to(layout.names);
  layout.separator = mark_from_text(json.at("separator"));
  layout.quote = mark_from_text(json.at("quote"));
  layout.marks = {mark_from_text(json.at("decimal")), mark_from_text(json.at("thousands"))};
  json.at("missing").get_to(layout.missing);
  layout.index_base = count_from(json.at("index_base"));
  layout.block_cols = count_from(json.at("block_cols"));
  layout.block_shape.clear();
  for (const Json& extent : json.at("block_shape")) layout.block_shape.push_back(count_from(extent));
}

}  // namespace spinet
