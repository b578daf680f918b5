// A minimal reader of IDX and of CSV, to be replaced whole by the full readers.
#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"
#include "formats/input_stream.h"
#include "spinet/read.h"

namespace spinet {
namespace {

Block read_idx_block(InputStream& in, size_t rank, std::optional<size_t> limit) {
  std::vector<size_t> shape;
  size_t count = 1;
  for (size_t i = 0; i < rank; ++i) {
    unsigned char b[4];
    in.read({reinterpret_cast<char*>(b), 4});
    shape.push_back(std::min<size_t>(b[0] << 24 | b[1] << 16 | b[2] << 8 | b[3], i == 0 && limit ? *limit : SIZE_MAX));
    count *= shape.back();
  }
  auto bytes = std::make_shared<std::vector<std::uint8_t>>(count);
  in.read({reinterpret_cast<char*>(bytes->data()), count});
  return {MatrixView<const std::uint8_t>{bytes->data(), shape[0], count / shape[0]},
          {shape.begin() + 1, shape.end()},
          bytes};
}

}  // namespace

Table read_table(const std::filesystem::path& path, const ReadOptions& options, const Run& run) {
  InputStream in(path);
  Table table{.source = in.name()};
  std::string text(4, ' ');
  in.read(text);
  if (text[0] == 0) {
    table.block = read_idx_block(in, text[3], options.rows);
    if (options.labels.empty()) return table;
    const Table labels = read_table(options.labels, {.rows = options.rows}, run);
    const auto view = std::get<1>(labels.block.values);
    table.columns.push_back({"label", {view.data, view.data + view.rows}});
    return table;
  }
  text += in.read_all() + "\n";
  const std::string first = text.substr(0, text.find('\n'));
  const char separator =
      std::count(first.begin(), first.end(), ';') > std::count(first.begin(), first.end(), ',') ? ';' : ',';
  std::vector<std::vector<std::string>> cells;
  std::string cell;
  size_t col = 0;
  bool quoted = false;
  for (const char c : text) {
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted || (c != separator && c != '\n')) {
      cell += c;
    } else if (c == separator || col > 0 || !trim(cell).empty()) {
      cells.resize(std::max(cells.size(), col + 1));
      cells[col].emplace_back(trim(cell));
      col = c == '\n' ? 0 : col + 1;
      cell.clear();
    }
  }
  table.has_header = table.layout.header = options.header.value_or(!parse_double(cells[0][0]));
  for (const auto& values : cells) {
    Column column = text_column(table.has_header ? values[0] : std::to_string(table.columns.size() + 1),
                                std::span(values).subspan(table.has_header));
    std::vector<double> numbers;
    for (const std::string& level : column.levels) {
      if (const auto number = parse_double(level); number || level == "?" || level == "NA")
        numbers.push_back(number.value_or(NAN));
    }
    if (numbers.size() == column.levels.size()) {
      for (const auto code : column.codes) column.numbers.push_back(code < 0 ? NAN : numbers[code]);
    }
    table.layout.names.push_back(column.name);
    table.columns.push_back(std::move(column));
  }
  return table;
}

}  // namespace spinet
