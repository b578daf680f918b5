#include <algorithm>

#include "core/text.h"
#include "formats/input_stream.h"
#include "formats/problem_matrix.h"
#include "formats/problem_terms.h"
#include "spinet/problem.h"

namespace spinet {
namespace {

// Up to three columns could be a matrix or an edge list. Commas speak for a matrix, and so does symmetry or
// an empty triangle; blanks between whole numbers speak for edges.
bool is_small_matrix(ProblemLines lines) {
  const std::size_t size = lines.width();
  const bool delimited = lines.is_delimited();
  double cells[3][3] = {};
  bool could_be_edges = size > 1;
  for (std::size_t row = 0; row < size; ++row, lines.advance()) {
    if (lines.width() != size) return false;
    for (std::size_t col = 0; col < size; ++col) {
      if (!lines.number(col)) return false;
      cells[row][col] = *lines.number(col);
      could_be_edges &= col == 2 || lines.whole_number(col).has_value();
    }
  }
  if (!lines.at_end()) return false;
  if (!could_be_edges || size == 2) return !could_be_edges || delimited;
  const std::array upper{cells[0][1], cells[0][2], cells[1][2]};
  const std::array lower{cells[1][0], cells[2][0], cells[2][1]};
  constexpr std::array<double, 3> kZeros{};
  const bool is_regular = upper == lower || upper == kZeros || lower == kZeros;
  if (is_regular == delimited) return delimited;
  refuse("{} could be a 3 x 3 matrix or three edges; give --format matrix or --format edges", lines.source());
}

// Nothing for plain lines of "i j weight".
std::optional<ProblemFormat> recognize_problem(ProblemLines lines, const std::filesystem::path& path) {
  if (lines.width() > 3 && fold_case(lines.fields()[1]) == "qubo") return ProblemFormat::qubo;
  if (lines.setting("vartype") || fold_case(path.extension().string()) == ".coo") return ProblemFormat::coo;
  const std::optional<ProblemLines> heading = skip_headings(lines);
  if (lines.at_end() || (heading && named_term_columns(*heading))) return std::nullopt;
  const bool has_blank_corner = heading && heading->fields()[0].empty();
  const bool starts_a_triangle = lines.width() == 1 && lines.is_delimited();
  if (lines.width() > 3 || has_blank_corner || starts_a_triangle) return ProblemFormat::matrix;
  return is_small_matrix(lines) ? std::optional(ProblemFormat::matrix) : std::nullopt;
}

Problem read_problem_file(const std::filesystem::path& path, const ProblemOptions& options, const Run& run) {
  if (options.format == ProblemFormat::matrix) return read_matrix_problem(path, options.kind, run);
  InputStream input(path);
  if (const std::string_view head = input.peek(1 << 12); !head.starts_with("\x93NUMPY")) {
    const auto require_text = [&](std::string_view bytes) {
      if (bytes.find('\0') != bytes.npos) refuse("{} is not UTF-8 text or a .npy array; save it as one", input.name());
    };
    require_text(head);
    if (trim(head).starts_with("[[")) refuse("{}: write the matrix a row to a line, without brackets", input.name());
    const std::string text = input.read_all();
    require_text(text);
    const ProblemLines lines(text, input.name());
    if (lines.at_end() && !lines.setting("vartype")) refuse("{} holds no problem: it is empty", input.name());
    const auto format = options.format ? options.format : recognize_problem(lines, path);
    if (format != ProblemFormat::matrix) return read_term_lines(lines, format, options.kind, run);
  }
  if (path == "-" || !std::filesystem::is_regular_file(path)) {
    refuse("{} looks like a matrix; to read one from a pipe, give --format matrix", input.name());
  }
  return read_matrix_problem(path, options.kind, run);
}

}  // namespace

std::vector<Option> options_of(ProblemOptions& options) {
  return {option("format", options.format, "The file's format (default: recognised)"),
          option("kind", options.kind, "What the terms mean (default: maxcut for edges, qubo for a matrix)"),
          option("offset", "X", options.offset, "A constant to add to the energy")};
}

Problem read_problem(const std::filesystem::path& path, const ProblemOptions& options, const Run& run) {
  Problem problem = read_problem_file(path, options, run);
  problem.offset += options.offset;
  return problem;
}

}  // namespace spinet
