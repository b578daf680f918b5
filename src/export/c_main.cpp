// The program that --main adds: where each input stands in a CSV file, and how its cell becomes a value.
#include <fmt/format.h>

#include <algorithm>

#include "core/errors.h"
#include "export/c_header.h"
#include "export/c_main_patterns.h"
#include "spinet/csv_writer.h"

namespace spinet::graph {
namespace {

std::string csv_cell(const std::string& text) {
  std::string cell;
  CsvWriter(cell).text(text);
  return cell;
}

std::string c_character(char c) {
  return c == 0 ? "0"
                : (c == '\t' ? "'\\t'" : (c == '\'' || c == '\\' ? fmt::format("'\\{}'", c) : fmt::format("'{}'", c)));
}

class CMain {
 public:
  explicit CMain(CHeader& header)
      : header_(header), graph_(header.graph), schema_(graph_.pipeline->schema), source_(header.source) {}

  std::string write() {
    if (schema_.block_cols > 0 && !schema_.inputs.empty()) {
      refuse("--main cannot read both named columns and values without names from CSV; leave --main out");
    }
    need_is_missing(header_);
    const TargetSpec& target = graph_.pipeline->target;
    std::vector<std::string> columns;
    for (const std::string& name : target.names)
      columns.push_back(csv_cell(target.names.size() > 1 ? "prediction_" + name : "prediction"));
    for (const std::string& label : target.labels) columns.push_back(csv_cell("p_" + label));
    helpers_ = reader();
    const std::string row = header_.takes_array() ? array_row() : struct_row();
    return helpers_ + source_.fill(kMainPattern, {{"count", fmt::to_string(cell_count())},
                                                  {"classifies", graph_.classifies() ? "1" : "0"},
                                                  {"flags", graph_.classifies() ? " [--proba]" : ""},
                                                  {"place", placing()},
                                                  {"columns", fmt::to_string(columns.size())},
                                                  {"answers", fmt::to_string(target.names.size())},
                                                  {"header", source_.strings("csv_header", columns)},
                                                  {"row", row},
                                                  {"answer", answer()}});
  }

 private:
  size_t cell_count() const { return schema_.inputs.size() + schema_.block_cols; }

  std::string reader() const {
    constexpr size_t kSpareCells = 1024;
    constexpr size_t kSpareBytes = 256 << 10;
    const FileLayout& layout = schema_.layout;
    const size_t cells = std::max(cell_count(), layout.names.size()) + kSpareCells;
    const bool own = layout.format == FileFormat::csv && layout.separator != ' ';
    std::string separators{',', own ? layout.separator : ','};  // the first that the header holds is the one
    for (const char other : {';', '\t'}) {
      const auto holds = [&](const std::string& name) { return name.find(other) != name.npos; };
      if (layout.header && std::ranges::none_of(layout.names, holds)) separators += other;
    }
    return source_.fill(kCsvReader, {{"separators", c_literal(separators)},
                                     {"cells", fmt::to_string(cells)},
                                     {"bytes", fmt::to_string(kSpareBytes + 16 * cells)},
                                     {"separator", c_character(own ? layout.separator : ',')},
                                     {"quote", c_character(own ? layout.quote : '"')},
                                     {"decimal", c_character(layout.marks.decimal)},
                                     {"thousands", c_character(layout.marks.thousands)}});
  }

  std::string placing() {
    const std::string count = fmt::to_string(cell_count());
    if (schema_.inputs.empty()) {
      return source_.fill(kPlaceInOrder, {{"count", count},
                                          {"names", source_.strings("csv_targets", schema_.targets)},
                                          {"targets", fmt::to_string(schema_.targets.size())}});
    }
    std::vector<std::string> names;
    for (const InputSpec& input : schema_.inputs) names.push_back(input.name);
    if (schema_.layout.header)
      return source_.fill(kPlaceByName, {{"count", count}, {"names", source_.strings("csv_columns", names)}});
    Numbers places;
    Numbers untargeted;
    size_t targets = 0;
    const std::vector<std::string>& all = schema_.layout.names;
    for (size_t i = 0; i < all.size(); ++i) {
      targets += std::ranges::count(schema_.targets, all[i]);
      if (places.size() == names.size() || all[i] != names[places.size()]) continue;
      places.push_back(static_cast<double>(i));
      untargeted.push_back(static_cast<double>(i - targets));
    }
    if (places.size() < names.size())
      refuse("--main does not know where the columns stand; train on a file with a header");
    return source_.fill(kPlaceByPosition,
                        {{"count", count},
                         {"width", fmt::to_string(all.size())},
                         {"fewer", fmt::to_string(all.size() - targets)},
                         {"places", source_.numbers("csv_places", CType::int32, places)},
                         {"untargeted", source_.numbers("csv_places_without_targets", CType::int32, untargeted)}});
  }

  /// A column of bits may hold words too.
  std::string number_in(const std::string& cell, const InputSpec& spec) {
    if (spec.kind == ColumnKind::boolean) need_flag(header_);
    if (spec.kind == ColumnKind::date && !std::exchange(has_dates_, true)) helpers_ += source_.fill(kDateReader);
    const char* pattern = spec.kind == ColumnKind::date ? "@_date(csv, $cell, $order, $lenient)"
                          : spec.kind == ColumnKind::boolean
                              ? "isnan(@_flag($cell)) ? @_amount(csv, $cell, $sign, 1) : @_flag($cell)"
                          : spec.currency.empty() ? "@_number(csv, $cell, $lenient)"
                                                  : "@_amount(csv, $cell, $sign, $lenient)";
    return source_.fill(pattern, {{"cell", cell},
                                  {"sign", c_literal(spec.currency)},
                                  {"order", spec.date_order ? c_literal(name_of(*spec.date_order)) : "NULL"},
                                  {"lenient", spec.has_strays ? "1" : "0"}});
  }

  std::string array_row() {
    if (header_.is_sparse(graph_.inputs[0])) {
      return source_.fill(R"(
  @_entry entries[@@_INPUTS];
  @_sparse row = {entries, 0};
  for (int32_t i = 0; i < @@_INPUTS; ++i) {
    entries[row.count].index = i;
    entries[row.count].value = (float)@_number(csv, csv->cells[at[i]], 0);
    row.count += entries[row.count].value != 0;
  })");
    }
    if (graph_.matrix_columns.empty()) {
      return source_.fill(
          "\n  float row[@@_INPUTS];\n  for (int i = 0; i < @@_INPUTS; ++i) row[i] = (float)@_number(csv, "
          "csv->cells[at[i]], 0);");
    }
    std::string code = source_.fill("\n  double row[@@_INPUTS] = {0};");
    for (size_t column = 0, i = 0; i < schema_.inputs.size(); ++column) {
      if (graph_.matrix_columns[column] != schema_.inputs[i].name) continue;
      code +=
          fmt::format("\n  row[{}] = {};", column, number_in(fmt::format("csv->cells[at[{}]]", i), schema_.inputs[i]));
      ++i;
    }
    return code;
  }

  std::string struct_row() {
    std::string code = source_.fill("\n  @_row row;");
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      const Input& input = graph_.inputs[i];
      const std::string cell = fmt::format("csv->cells[at[{}]]", i);
      std::string value = input.kind == Input::Kind::number ? number_in(cell, *input.spec) : cell;
      if (input.kind == Input::Kind::category) {
        if (!std::exchange(has_categories_, true)) helpers_ += source_.fill(kCategorySpeller);
        value =
            source_.fill("@_spelling(csv, at[$i], $keys, $count)", {{"keys", header_.tables[i]},
                                                                    {"count", fmt::to_string(header_.key_counts.at(i))},
                                                                    {"i", fmt::to_string(i)}});
      }
      const char* counting =
          "\n  @_entry room$i[$size];\n  @_count_words(&$words, $value, room$i, $size, &row.$field);";
      code += source_.fill(input.kind == Input::Kind::words ? counting : "\n  row.$field = $value;",
                           {{"field", header_.fields[i]},
                            {"value", value},
                            {"i", fmt::to_string(i)},
                            {"words", header_.tables[i]},
                            {"size", fmt::to_string(input.spec->categories.size() + 1)}});
    }
    return code;
  }

  std::string answer() {
    const std::string row = header_.takes_array() ? "row" : "&row";
    if (!graph_.classifies()) {
      return source_.fill(R"(  double values[@@_OUTPUTS];
  (void)proba;
  @_predict($row, values);
  for (int j = 0; j < @@_OUTPUTS; ++j) @_print(j > 0 ? "," : "", values[j], 0);)",
                          {{"row", row}});
    }
    std::vector<std::string> labels;
    for (const std::string& label : graph_.pipeline->target.labels) labels.push_back(csv_cell(label));
    return source_.fill(R"(  float probabilities[@@_OUTPUTS];
  printf("%s", $labels[@_predict($row, probabilities)]);
  for (int j = 0; proba && j < @@_OUTPUTS; ++j) @_print(",", (double)probabilities[j], 1);)",
                        {{"row", row}, {"labels", source_.strings("csv_labels", labels)}});
  }

  CHeader& header_;
  const Graph& graph_;
  const Schema& schema_;
  CSource& source_;
  std::string helpers_;
  bool has_dates_ = false;
  bool has_categories_ = false;
};

}  // namespace

std::string write_c_main(CHeader& header) { return CMain(header).write(); }

}  // namespace spinet::graph
