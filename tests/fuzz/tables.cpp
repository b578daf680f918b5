#include <algorithm>
#include <vector>

#include "fuzzer.h"
#include "spinet/table_reader.h"
#include "spinet/train.h"

namespace spinet::fuzz {
namespace {

// A few bytes may stand for many values. Such a table is right, but slow to go through.
constexpr std::size_t kMostCells = 4096;

bool is_small(const Table& table) { return table.rows() * (table.columns.size() + table.block.cols()) <= kMostCells; }

void check_table(const Table& table) {
  for (const Column& column : table.columns) {
    require(!column.is_numeric() || column.numbers.size() == table.rows(), "a column has a number for each row");
    require(!column.has_text() || column.codes.size() == table.rows(), "a column has a code for each row");
    const auto names_level = [&](std::int32_t code) {
      return code >= Column::kEmpty && code < std::ssize(column.levels);
    };
    require(std::ranges::all_of(column.codes, names_level), "each code names a level");
  }
  if (const auto* sparse = std::get_if<SparseView>(&table.block.values)) {
    for (std::size_t i = sparse->offsets[0]; i < sparse->offsets[sparse->rows]; ++i) {
      require(sparse->indices[i] < sparse->cols, "a sparse entry lies within the width");
    }
  }
  if (table.rows() > 0) table.locate(table.rows() - 1);
}

/// The length chooses them, so that an input stays a plain file.
ReadOptions varied_options(FileFormat format, std::size_t length) {
  static const std::vector<ReadOptions> choices{
      {.targets = {"label", "1"}},
      {.rows = 2, .keep_text = {"1", "a"}},
      {.as_bits = true},
      {.separator = "space", .header = false, .quote = "'", .index_base = 0},
      {.header = true, .decimal = ",", .thousands = "space", .skip = 1, .missing = {"0", "x"}},
      {.encoding = "latin1", .quote = "none"},
      {.encoding = "utf-16le"}};
  ReadOptions options = choices[length % choices.size()];
  options.format = format;
  return options;
}

/// A batch holds a row or a few. It may be refused where the whole is not, since it cannot revise earlier guesses.
void read_in_batches(const std::filesystem::path& path, const ReadOptions& options, std::size_t batch_bytes) {
  TableReader reader({path}, options, {}, {.bytes = batch_bytes});
  std::size_t rows = 0;
  while (const std::optional<Table> batch = reader.next()) {
    check_table(*batch);
    require(batch->first_row == rows, "a batch starts where the last one ended");
    if ((rows += batch->rows()) > kMostCells) break;
  }
}

/// Reaches the parsers of numbers, dates and words, and the reading of a file for a model.
void learn_from(const Table& table, const std::filesystem::path& path) {
  TrainOptions options{.model = "hopfield"};
  if (table.columns.size() + (table.block.cols() > 0 ? 1 : 0) > 1) {
    options = {.columns = {.target = {table.columns.back().name}, .task = Task::classification},
               .model = "bayes",
               .bayes = {.smoothing = 1}};
  }
  const Model model = train(table, options);
  const Table again = model.read(path, {.format = table.layout.format});
  check_table(again);
  model.predict(again);
}

}  // namespace

void try_table(FileFormat format, std::string_view bytes) {
  const std::filesystem::path path = as_file(bytes);
  accepts([&] {
    const Table table = read_table(path);
    check_table(table);
    if (table.layout.format == format && is_small(table)) learn_from(table, path);
  });
  const ReadOptions varied = varied_options(format, bytes.size());
  accepts([&] { check_table(read_table(path, varied)); });
  accepts([&] {
    read_in_batches(path, bytes.size() % 2 == 0 ? varied : ReadOptions{.format = format}, 1 + bytes.size() % 97);
  });
}

}  // namespace spinet::fuzz
