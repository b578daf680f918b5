#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spinet {

/// How a Boltzmann machine finds the statistics of a learning step.
enum class Sampler {
  exact,      ///< A sum over all states.
  anneal,     ///< Fresh chains, cooled to the machine's temperature.
  cd,         ///< Contrastive divergence: short chains that start at the data.
  pcd,        ///< Persistent chains, which carry on from step to step.
  tempering,  ///< Persistent chains that trade states with hotter ones.
};
constexpr auto names_of(Sampler /*tag*/) {
  return std::to_array<std::string_view>({"exact", "anneal", "cd", "pcd", "tempering"});
}

/// The values of a unit that is off and on: 0 and 1, or -1 and 1.
enum class UnitStates { binary, spin };
constexpr auto names_of(UnitStates /*tag*/) { return std::to_array<std::string_view>({"binary", "spin"}); }

/// What a number with more than two values becomes: a unit that is on above a threshold, or a Gaussian unit.
enum class VisibleUnits { binary, gaussian };
constexpr auto names_of(VisibleUnits /*tag*/) { return std::to_array<std::string_view>({"binary", "gaussian"}); }

/// The options of the models "boltzmann" and "rbm" alone.
struct BoltzmannOptions {
  std::optional<Sampler> sampler;
  std::optional<std::size_t> sweeps;  ///< Gibbs sweeps in a step: the k of CD-k.
  std::optional<std::size_t> chains;  ///< States in the free phase.
  std::optional<VisibleUnits> visible;
  std::optional<bool> centred;  ///< Melchior, Fischer and Wiskott (2016). Unset: true.

  // The general machine only.
  std::optional<double> temperature;
  std::optional<UnitStates> states;
  /// The linked pairs, by column name, or as "h1", "h2" and so on for hidden units. With none, all pairs are linked.
  std::vector<std::pair<std::string, std::string>> links;
  std::string edges;  ///< A file of more links, one a line.
};

}  // namespace spinet
