#include <cmath>

#include "fuzzer.h"
#include "spinet/anneal.h"

namespace spinet::fuzz {

void try_problem(std::string_view bytes) {
  constexpr std::size_t kMostVariables = 64;
  const std::filesystem::path path = as_file(bytes);
  // The length chooses the options, so that an input stays a plain file.
  ProblemOptions given{.format = static_cast<ProblemFormat>(bytes.size() % names_of(ProblemFormat{}).size())};
  if (bytes.size() % 5 < 3) given.kind = static_cast<ProblemKind>(bytes.size() % 5);
  for (const ProblemOptions& options : {ProblemOptions{}, given}) {
    Problem problem;
    if (!accepts([&] { problem = read_problem(path, options); })) continue;
    require(problem.names.empty() || problem.names.size() == problem.variables, "each variable has a name, or none");
    for (const Term& term : problem.terms) {
      require(term.i < problem.variables && term.j < problem.variables, "terms join variables of the problem");
    }
    if (problem.variables > kMostVariables || options.format) continue;
    accepts([&] {
      const Solution best = anneal(problem, {.reads = 1, .sweeps = 2}).best;
      require(best.state.size() == problem.variables && std::isfinite(best.energy), "the best state is whole");
    });
  }
}

}  // namespace spinet::fuzz
