#include "formats/problem_terms.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/text.h"

namespace spinet {
namespace {

// What a first line promises.
struct PromisedCounts {
  std::uint64_t variables = 0;
  std::uint64_t terms = 0;
};

bool has_numbered_ends(const ProblemLines& line) {
  return line.width() >= 2 && line.whole_number(0) && line.whole_number(1);
}

PromisedCounts take_program_line(ProblemLines& lines) {
  if (lines.width() != 6 || fold_case(lines.fields()[1]) != "qubo" || !lines.whole_number(3) ||
      !lines.whole_number(4) || !lines.whole_number(5)) {
    lines.refuse_line("expected 'p qubo 0 VARIABLES DIAGONAL_TERMS OTHER_TERMS'");
  }
  const PromisedCounts counts{*lines.whole_number(3), *lines.whole_number(4) + *lines.whole_number(5)};
  lines.advance();
  return counts;
}

// "n m" is a header where weighted edges follow it, or m edges among n nodes.
std::optional<PromisedCounts> take_graph_header(ProblemLines& lines) {
  if (lines.width() != 2 || !has_numbered_ends(lines)) return std::nullopt;
  const PromisedCounts counts{*lines.whole_number(0), *lines.whole_number(1)};
  ProblemLines next = lines;
  next.advance();
  if (next.width() != 3) {
    std::uint64_t edges = 0;
    bool inside = true;
    for (; has_numbered_ends(next); next.advance(), ++edges) {
      inside &= std::max(*next.whole_number(0), *next.whole_number(1)) <= counts.variables;
    }
    if (edges != counts.terms || (!inside && edges == 1)) return std::nullopt;
  }
  lines.advance();
  return counts;
}

double weight_on_line(const ProblemLines& line, const TermColumns& columns) {
  const std::size_t needed = std::max({columns.ends[0], columns.ends[1], columns.weight.value_or(0)}) + 1;
  if (line.width() < needed || line.width() > columns.width) {
    line.refuse_line("expected two variables{}, got {} field{}",
                     columns.weight ? " and a weight" : ", as on the lines above", line.width(),
                     line.width() == 1 ? "" : "s");
  }
  if (!columns.weight) return 1;
  const std::optional<double> weight = line.number(*columns.weight);
  if (!weight || !std::isfinite(*weight)) {
    line.refuse_line("the weight '{}' is not a finite number", line.fields()[*columns.weight]);
  }
  return *weight;
}

// Reads terms whose variables are numbers up to `limit`, from 0 or from 1. Without a header, gives up at any other.
bool read_numbered_terms(ProblemLines& lines, const TermColumns& columns, const std::optional<PromisedCounts>& header,
                         bool from_zero, Problem& problem) {
  const std::uint64_t count = header ? header->variables : Problem::kMaxVariables;
  bool seen_last = false;
  std::size_t end = 0;
  for (; !lines.at_end(); lines.advance()) {
    const double weight = weight_on_line(lines, columns);
    std::uint32_t ends[2];
    for (std::size_t k = 0; k < 2; ++k) {
      const std::uint64_t index = lines.whole_number(columns.ends[k]).value_or(UINT64_MAX);
      from_zero |= index == 0;
      seen_last |= index == count;
      if (index > count || (from_zero && seen_last)) {
        if (!header) return false;
        lines.refuse_line("'{}' is not among the header's {} variables, numbered from {}",
                          lines.fields()[columns.ends[k]], count, from_zero && index != 0 ? 0 : 1);
      }
      ends[k] = static_cast<std::uint32_t>(index);
      end = std::max<std::size_t>(end, index + 1);
    }
    problem.terms.push_back({ends[0], ends[1], weight});
  }
  // Numbers with far more gaps than terms are names, such as customer numbers.
  if (!header && end > 4 * problem.terms.size() + 1024) return false;
  problem.first_number = from_zero ? 0 : 1;
  problem.variables = header ? count : std::max(end, problem.first_number) - problem.first_number;
  for (Term& term : problem.terms) {
    term.i -= problem.first_number;
    term.j -= problem.first_number;
  }
  return true;
}

void read_named_terms(ProblemLines& lines, const TermColumns& columns, Problem& problem) {
  std::unordered_map<std::string_view, std::uint32_t> numbers;
  const auto number_of = [&](std::string_view name) {
    if (name.empty()) lines.refuse_line("a variable has no name");
    const auto [entry, is_new] = numbers.emplace(name, problem.names.size());
    if (!is_new) return entry->second;
    if (const double value = parse_double(name).value_or(0); value < 0 || (value > 0 && value != std::floor(value))) {
      lines.refuse_line("'{}' is neither a variable's number nor a name; if this is a matrix, it must be square", name);
    }
    problem.names.emplace_back(name);
    return entry->second;
  };
  problem.terms.clear();
  for (; !lines.at_end(); lines.advance()) {
    const double weight = weight_on_line(lines, columns);
    problem.terms.push_back(
        {number_of(lines.fields()[columns.ends[0]]), number_of(lines.fields()[columns.ends[1]]), weight});
  }
  problem.variables = problem.names.size();
}

void notice_similar_names(const std::vector<std::string>& names, const Run& run) {
  std::unordered_map<std::string, std::string_view> spellings;
  for (const std::string& name : names) {
    const auto [known, is_new] = spellings.emplace(fold_case(name), name);
    if (!is_new) return run.notice(fmt::format("'{}' and '{}' are taken as two variables", known->second, name));
  }
}

std::optional<ProblemKind> declared_kind(const ProblemLines& lines, std::optional<ProblemFormat> format) {
  if (format == ProblemFormat::qubo) return ProblemKind::qubo;
  const std::optional<std::string_view> vartype = lines.setting("vartype");
  if (!vartype) return std::nullopt;
  if (fold_case(*vartype) == "spin") return ProblemKind::ising;
  if (fold_case(*vartype) == "binary") return ProblemKind::qubo;
  refuse("{}: the vartype must be SPIN or BINARY, not '{}'", lines.source(), *vartype);
}

void check_term_count(const ProblemLines& lines, std::uint64_t promised, std::size_t found, const Run& run) {
  const std::string mismatch =
      fmt::format("{}: the header promises {} terms, and {} follow", lines.source(), promised, found);
  if (found < promised) refuse("{}; the file may be cut short", mismatch);
  if (found > promised) run.notice(mismatch + "; all are read");
}

}  // namespace

std::optional<TermColumns> named_term_columns(const ProblemLines& line) {
  const auto find = [&](std::initializer_list<std::string_view> words) -> std::optional<std::size_t> {
    for (std::size_t field = 0; field < line.width(); ++field) {
      if (std::find(words.begin(), words.end(), fold_case(line.fields()[field])) != words.end()) return field;
    }
    return std::nullopt;
  };
  const auto source = find({"source", "src", "from", "node1"});
  const auto target = find({"target", "dst", "to", "node2"});
  auto weight = find({"weight", "value", "bias", "cost", "coefficient"});
  if (!source || !target) {
    if (line.width() != 3 || !(weight || fold_case(line.fields()[2]) == "w")) return std::nullopt;
    const std::size_t place = weight.value_or(2);
    return TermColumns{{place == 0 ? 1U : 0U, place == 2 ? 1U : 2U}, place, 3};
  }
  if (!weight && line.width() == 3 && !line.fields()[0].empty()) weight = 3 - *source - *target;
  if (!weight && line.width() > 3)
    line.refuse_line("no column is named 'weight'; name one so, or keep only the two ends");
  return TermColumns{{*source, *target}, weight, line.width()};
}

std::optional<ProblemLines> skip_headings(ProblemLines& lines) {
  constexpr int kMostHeadings = 8;
  std::optional<ProblemLines> heading;
  bool could_be_edges = false;
  ProblemLines next = lines;
  for (int passed = 0; passed <= kMostHeadings && !next.at_end(); ++passed) {
    const bool numbered = next.number(0).has_value();
    const bool weighted = next.width() >= 3 && next.number(next.width() - 1) && !next.fields()[0].empty();
    const bool follows_names = heading && named_term_columns(*heading);
    if (numbered || weighted || follows_names) {
      if (could_be_edges && !numbered && !follows_names) break;
      lines = next;
      return heading;
    }
    could_be_edges |= next.width() == 2;
    heading = next;
    next.advance();
  }
  return std::nullopt;
}

Problem read_term_lines(ProblemLines lines, std::optional<ProblemFormat> format, std::optional<ProblemKind> kind,
                        const Run& run) {
  std::optional<PromisedCounts> header;
  std::optional<TermColumns> named;
  if (format == ProblemFormat::qubo) {
    header = take_program_line(lines);
  } else if (const std::optional<ProblemLines> heading = skip_headings(lines)) {
    named = named_term_columns(*heading);
    if (!named)
      run.notice(fmt::format("{}: what stands above line {} is taken as a heading", lines.source(), lines.line()));
  }
  const bool is_edge_list = format.value_or(ProblemFormat::edges) == ProblemFormat::edges;
  if (is_edge_list && !named) header = take_graph_header(lines);
  if (header && header->variables > Problem::kMaxVariables) {
    refuse("{}: the header names {} variables; the limit is {}", lines.source(), header->variables,
           Problem::kMaxVariables);
  }

  Problem problem;
  const bool unweighted = is_edge_list && lines.width() == 2;
  const TermColumns columns =
      named.value_or(unweighted ? TermColumns{.weight = std::nullopt, .width = 2} : TermColumns{});
  const ProblemLines first_term = lines;
  if (!read_numbered_terms(lines, columns, header, !is_edge_list, problem)) {
    lines = first_term;
    read_named_terms(lines, columns, problem);
    notice_similar_names(problem.names, run);
  }
  if (header) check_term_count(lines, header->terms, problem.terms.size(), run);

  if (const std::optional<std::string_view> offset = lines.setting("offset")) {
    if (!parse_double(*offset)) refuse("{}: the offset '{}' is not a number", lines.source(), *offset);
    problem.offset = *parse_double(*offset);
  }
  if (!kind) kind = declared_kind(lines, format);
  // dimod leaves the vartype out unless asked, and a graph seldom has loops.
  const bool has_loop =
      std::any_of(problem.terms.begin(), problem.terms.end(), [](Term term) { return term.i == term.j; });
  if (!kind && (!is_edge_list || (!format && !header && columns.weight && has_loop))) {
    refuse(
        "{} looks like COO text, but does not say what its variables are; give --kind qubo for 0 and 1, --kind ising "
        "for -1 and 1, or --kind maxcut for a graph",
        lines.source());
  }
  problem.kind = kind.value_or(ProblemKind::maxcut);
  return problem;
}

}  // namespace spinet
