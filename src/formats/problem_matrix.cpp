#include "formats/problem_matrix.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/errors.h"
#include "core/matrix.h"
#include "core/text.h"
#include "spinet/read.h"

namespace spinet {
namespace {

std::string_view text_of_cell(const Column& column, size_t row) {
  return column.codes[row] == Column::kEmpty ? std::string_view() : column.levels[column.codes[row]];
}

// NaN for an empty cell.
double number_in_cell(const Table& table, const Column& column, size_t row) {
  if (column.is_numeric()) return column.numbers[row];
  const std::string_view text = text_of_cell(column, row);
  if (text.empty()) return std::nan("");
  const std::optional<double> number = parse_double(text);
  if (!number) refuse("{}: '{}' is not a number", table.locate(row), text);
  return *number;
}

// All the numbers of a table but for its first columns.
Matrix<double> numbers_of_table(const Table& table, size_t skipped_columns) {
  const size_t named = table.columns.size() - skipped_columns;
  Matrix<double> cells(table.rows(), named + table.block.cols());
  for (size_t col = 0; col < named; ++col) {
    const Column& column = table.columns[skipped_columns + col];
    for (size_t row = 0; row < cells.rows(); ++row) cells(row, col) = number_in_cell(table, column, row);
  }
  const auto copy_block = [&]<class View>(const View& view) {
    if constexpr (requires { view.slice_cols(0, 0); }) {
      for (size_t row = 0; row < view.rows; ++row) std::copy_n(view.row(row), view.cols, cells.row(row) + named);
    } else if constexpr (!std::is_same_v<View, std::monostate>) {
      refuse("{} holds sparse rows or images; expected CSV or a .npy array", table.source);
    }
  };
  std::visit(copy_block, table.block.values);
  return cells;
}

// A triangle may be left blank, but a gap elsewhere is a value that was lost.
void fill_blank_triangle(Matrix<double>& cells, const Table& table) {
  bool blank[2] = {true, true};  // above the diagonal, and below it
  for (size_t i = 0; i < cells.rows(); ++i) {
    for (size_t j = 0; j < cells.rows(); ++j) blank[i > j ? 1 : 0] &= i == j || std::isnan(cells(i, j));
  }
  for (size_t i = 0; i < cells.rows(); ++i) {
    for (size_t j = 0; j < cells.rows(); ++j) {
      if (std::isfinite(cells(i, j))) continue;
      if (i == j || !blank[i > j ? 1 : 0]) {
        refuse("{}: entry {} is missing or not finite; write 0 where there is no term", table.locate(i), j + 1);
      }
      cells(i, j) = 0;
    }
  }
}

std::vector<Term> terms_of_matrix(const Matrix<double>& cells, ProblemKind kind) {
  std::vector<Term> terms;
  bool symmetric = true;
  for (std::uint32_t i = 0; i < cells.rows(); ++i) {
    for (std::uint32_t j = i; j < cells.rows(); ++j) {
      symmetric &= cells(i, j) == cells(j, i);
      const double weight = i == j ? cells(i, i) : cells(i, j) + cells(j, i);
      if (weight != 0) terms.push_back({i, j, weight});
    }
  }
  if (kind == ProblemKind::maxcut && symmetric) {  // an adjacency matrix shows each edge twice
    for (Term& term : terms) term.weight /= 2;
  }
  return terms;
}

// Labels down the side must be those along the top: in another order they would silently mean another matrix.
void check_row_labels(const Table& table, const std::vector<std::string>& names) {
  const Column& labels = table.columns.front();
  for (size_t row = 0; row < names.size(); ++row) {
    const bool same = labels.is_numeric() ? parse_double(names[row]) == labels.numbers[row]
                                          : fold_case(text_of_cell(labels, row)) == fold_case(names[row]);
    if (!same) refuse("{}: expected the row of '{}', as in the order of the columns", table.locate(row), names[row]);
  }
}

}  // namespace

Problem read_matrix_problem(const std::filesystem::path& path, std::optional<ProblemKind> kind, const Run& run) {
  const Table table = read_table(path, {}, {.threads = run.threads, .stop = run.stop});
  const size_t size = table.rows();
  const bool has_names = table.has_header && !table.columns.empty();
  const size_t label_columns = has_names && table.columns.size() == size + 1 ? 1 : 0;
  Matrix<double> cells = numbers_of_table(table, label_columns);
  if (cells.cols() != size) {
    refuse("{} has {} rows of {} numbers; a matrix must be square, and an edge list has two or three columns",
           table.source, size, cells.cols());
  }
  Problem problem{.kind = kind.value_or(ProblemKind::qubo), .variables = size};
  for (size_t i = 0; has_names && i < size; ++i) problem.names.push_back(table.columns[label_columns + i].name);
  if (label_columns > 0) check_row_labels(table, problem.names);
  fill_blank_triangle(cells, table);
  problem.terms = terms_of_matrix(cells, problem.kind);
  return problem;
}

std::vector<Assignment> read_states(const std::filesystem::path& path, const Problem& problem) {
  const Table table = read_table(path);
  const Matrix<double> cells = numbers_of_table(table, 0);
  std::unordered_map<std::string_view, size_t> columns;
  for (size_t col = 0; col < table.columns.size(); ++col) columns[table.columns[col].name] = col;
  const bool by_name = table.has_header && !table.columns.empty();
  if (!by_name && cells.cols() != problem.variables) {
    refuse("{} has {} values in a row, and the problem {} variables", table.source, cells.cols(), problem.variables);
  }
  if (cells.rows() == 0) refuse("{} holds no state", table.source);
  std::vector<Assignment> states(cells.rows(), Assignment(problem.variables));
  for (size_t i = 0; i < problem.variables; ++i) {
    const auto found = columns.find(problem.name(i));
    if (by_name && found == columns.end())
      refuse("{} has no column for the variable '{}'", table.source, problem.name(i));
    for (size_t row = 0; row < cells.rows(); ++row) {
      const double value = cells(row, by_name ? found->second : i);
      if (value != 1 && value != problem.low_value()) {
        refuse("{}: variable {} must be {} or 1, not {}", table.locate(row), problem.name(i), int{problem.low_value()},
               value);
      }
      states[row][i] = static_cast<std::int8_t>(value);
    }
  }
  return states;
}

}  // namespace spinet
