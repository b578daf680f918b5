#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/option.h"
#include "spinet/run.h"

namespace spinet {

/// weight * x[i] * x[j], or weight * x[i] where i equals j. Repeated terms add up.
struct Term {
  std::uint32_t i = 0;
  std::uint32_t j = 0;
  double weight = 0;
};

enum class ProblemKind {
  ising,   ///< Variables are -1 or 1.
  qubo,    ///< Variables are 0 or 1.
  maxcut,  ///< Terms are edges, and -1 and 1 the two sides. The least energy is the largest cut; loops do not count.
};
constexpr auto names_of(ProblemKind /*kind*/) { return std::to_array<std::string_view>({"ising", "qubo", "maxcut"}); }

/// The value of each variable, in order.
using Assignment = std::vector<std::int8_t>;

/// The energy offset + the sum of the terms, with dimod's sign: a positive weight pushes two spins apart.
struct Problem {
  static constexpr std::size_t kMaxVariables = 50'000'000;

  ProblemKind kind = ProblemKind::ising;
  std::size_t variables = 0;
  std::vector<Term> terms;
  double offset = 0;
  std::vector<std::string> names;  ///< One for each variable, or none: then they are numbered.
  std::size_t first_number = 0;    ///< The number of the first variable, where they have no names.

  std::string name(std::size_t variable) const {
    return names.empty() ? std::to_string(first_number + variable) : names[variable];
  }
  /// The value of a variable that is not 1.
  std::int8_t low_value() const { return kind == ProblemKind::qubo ? 0 : -1; }
};

enum class ProblemFormat { edges, qubo, coo, matrix };
constexpr auto names_of(ProblemFormat /*format*/) {
  return std::to_array<std::string_view>({"edges", "qubo", "coo", "matrix"});
}

/// How to read a problem. Whatever is unset is recognised from the file.
struct ProblemOptions {
  std::optional<ProblemFormat> format;
  std::optional<ProblemKind> kind;
  double offset = 0;  ///< Added to the file's own.
};

/// The fields that a user may set, by name.
std::vector<Option> options_of(ProblemOptions& options);

/// Reads an edge list, qbsolv's format, dimod's COO text or a square matrix; standard input for "-".
Problem read_problem(const std::filesystem::path& path, const ProblemOptions& options = {}, const Run& run = {});

/// Reads states of `problem` from a table with a row for each state and a column for each variable.
std::vector<Assignment> read_states(const std::filesystem::path& path, const Problem& problem);

}  // namespace spinet
