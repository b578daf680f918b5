#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spinet/boltzmann_options.h"
#include "spinet/model.h"
#include "spinet/option.h"

// What the models "boltzmann" and "rbm" do beyond any model. Each function refuses a model of another kind.
namespace spinet {

bool is_boltzmann(const Model& model);

struct SampleOptions {
  std::size_t count = 16;
  std::vector<std::string> clamp;  ///< Items such as "sex=female". A column without a name goes by its position.
  /// Draw each row from a Gibbs chain of this length. Unset: exact draws where the machine is small enough.
  std::optional<std::size_t> sweeps;
};

/// The fields, by name.
std::vector<Option> options_of(SampleOptions& options);

/// Independent rows from the model's distribution, in the training file's columns and spellings.
Table sample(const Model& model, const SampleOptions& options = {}, const Run& run = {});

/// A value that an empty cell could have, given the rest of its row.
struct Guess {
  std::size_t column = 0;  ///< Among the filled table's columns or, counting on past those, its block's.
  Listing::Cell value;
  std::optional<double> probability;  ///< Unset for a real number, whose value is its mean.
};

struct Filling {
  Table table;  ///< The probes, with the likeliest value in each empty cell.
  /// For each row, every value of every cell that was empty: cell by cell, and the likeliest first.
  std::vector<std::vector<Guess>> guesses;
  bool exact = true;  ///< False where some probabilities were estimated from Gibbs chains.
};

Filling fill(const Model& model, const Table& probes, const Run& run = {});

/// Each row's log-probability in nats, with its empty cells summed out. `Model::evaluate` gives their mean.
std::vector<double> log_likelihoods(const Model& model, const Table& table, const Run& run = {});

/// The visible units in the order of the model's tensors, such as "age" or "sex=female", and then the hidden ones.
std::vector<std::string> unit_names(const Model& model);

/// The weight between two units, by their places in `unit_names`, or a unit's bias where both are the same.
struct Coupling {
  std::size_t first = 0;
  std::size_t second = 0;
  double weight = 0;
};

/// Each unit's bias, then each link. A positive weight favours units that agree.
std::vector<Coupling> couplings(const Model& model);

/// The values of a pixel that is off and on, for drawing.
std::pair<double, double> pixel_range(const Model& model);

/// A general machine that the caller builds and trains, for learning procedures of one's own.
struct BoltzmannNetwork {
  std::size_t units = 0;
  std::vector<Coupling> couplings;
  UnitStates states = UnitStates::binary;
};

/// One phase of learning.
struct BoltzmannPhase {
  /// A chain for each item, which has an entry for each unit: whether it is held on or off, or nothing if it is free.
  std::vector<std::vector<std::optional<bool>>> chains;
  std::vector<double> annealing;  ///< The temperature of each sweep, from a random state on.
  std::size_t sweeps = 10;        ///< Further sweeps at the last temperature, each of which is counted.
  /// A sweep of n free units is n updates of units picked at random, as in the paper of 1985, not one of each in turn.
  bool random_probes = false;
};

/// For each coupling, the mean product of its units' states (for 0 and 1, how often both are on): p+ or p-.
std::vector<double> measure_phase(const BoltzmannNetwork& network, const BoltzmannPhase& phase, std::uint64_t seed);

}  // namespace spinet
