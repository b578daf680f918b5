#include "train/options.h"

#include <algorithm>

#include "core/errors.h"
#include "core/limits.h"

namespace spinet {

std::vector<Option> options_of(TrainOptions& o) {
  return {
      option("model", "KIND", o.model, "mlp (default), bayes, perceptron, delta, hopfield, boltzmann or rbm"),
      option("recipe", o.recipe, "auto (default) is the best recipe; plain is the textbook and nothing else"),
      option("effort", o.effort, "How much time auto spends on accuracy (default normal)"),
      option("hidden", "N,N", o.hidden, "Units in each hidden layer; 0 for no layer"),
      option("activation", o.activation, "Of the hidden units, or of the delta rule's output"),
      option("init", "START", o.init, "First weights: lecun, glorot, he, normal or uniform:R"),
      option("ensemble", "N", o.ensemble, "Nets whose outputs are averaged"),
      option("loss", o.loss, "What training minimises"),
      option("optimizer", o.optimizer, "The update rule"),
      option("learning-rate", "X", o.learning_rate, "The size of a step"),
      option("schedule", o.schedule, "How the learning rate changes"),
      option("momentum", "X", o.momentum, "The share of the last step that carries over (default 0.9)"),
      option("batch-size", "N", o.batch_size, "Rows in a step"),
      option("epochs", "N", o.epochs, "Passes over the rows"),
      option("l2", "X", o.l2, "Adds X * w to the gradient of each weight"),
      option("weight-decay", "X", o.weight_decay, "Shrinks each weight by rate * X a step"),
      option("dropout", "P", o.dropout, "The chance that a hidden unit is left out of a step"),
      option("class-weight", "WEIGHTS", o.class_weight, "balanced, or LABEL=WEIGHT,..."),
      option("validation-split", "SHARE", o.validation_split, "Rows held out to choose the best epoch, such as 0.1"),
      option("patience", "N", o.patience, "Stop after N epochs without a better validation; 0 never stops"),
      option("checkpoint-every", "SECONDS", o.checkpoint_every,
             "Save MODEL.checkpoint so often, for --resume (default 60)"),
      option("form", o.form, "perceptron: the mean weights (default), the best that it met, or the last"),
      option("target-error", "X", o.target_error, "delta: stop once an epoch's total squared error is under X"),
      option("distribution", "[COL=]KIND,...", o.bayes.distribution,
             "bayes: gaussian, binned, categorical, bernoulli, multinomial or complement"),
      option("priors", "SHARES", o.bayes.priors, "bayes: uniform, or LABEL=SHARE,... (default: as in the data)"),
      option("smoothing", "X", o.bayes.smoothing, "bayes: added to every count (default 1)"),
      option("variance-floor", "X", o.bayes.variance_floor,
             "bayes: the least variance, as a share of the column's (default 1e-9)"),
      option("bins", "N", o.bayes.bins, "bayes: the most bins of a binned number"),
      option("binarize", "X", o.bayes.binarize, "bayes: a bernoulli value above X is on (default 0)"),
      option("sampler", o.boltzmann.sampler, "Boltzmann machines: how the statistics of a step are found"),
      option("sweeps", "N", o.boltzmann.sweeps, "Boltzmann machines: Gibbs sweeps in a step, the k of CD-k"),
      option("chains", "N", o.boltzmann.chains, "Boltzmann machines: states in the free phase"),
      option("temperature", "T", o.boltzmann.temperature, "boltzmann: of the equilibrium (default 1)"),
      option("states", o.boltzmann.states, "boltzmann: units are 0/1 or -1/1 (default: as the data)"),
      option("edges", "FILE", o.boltzmann.edges, "boltzmann: the links, two unit names a line (default: all)"),
      option("visible", o.boltzmann.visible, "Boltzmann machines: what numbers other than 0 and 1 become"),
      option("centred", "yes|no", o.boltzmann.centred, "Boltzmann machines: centre the gradient (default yes)"),
      option("rule", o.hopfield.rule, "hopfield: how patterns are stored (default dense)"),
      option("sharpness", "X", o.hopfield.sharpness, "hopfield, dense: the factor on overlaps in the exponential"),
      option("degree", "N", o.hopfield.degree, "hopfield, dense: use a polynomial of this degree instead"),
      option("dreams", "N", o.hopfield.dreams, "hopfield, unlearning: how many states are unlearnt"),
  };
}

void check_ranges(const TrainOptions& o) {
  constexpr std::size_t kMostUnits = 1 << 20;
  constexpr std::size_t kMostNets = 256;
  const auto require = [](std::string_view name, const auto& value, const auto& holds, std::string_view range) {
    if (value && !holds(*value)) refuse("--{} must be {}, not {}", name, range, *value);
  };
  const auto positive = [](auto x) { return x > 0; };
  const auto not_negative = [](double x) { return x >= 0; };
  const auto share = [](double x) { return x >= 0 && x < 1; };
  require("learning-rate", o.learning_rate, positive, "above 0");
  require("batch-size", o.batch_size, positive, "at least 1");
  require("epochs", o.epochs, positive, "at least 1");
  require(
      "ensemble", o.ensemble, [](std::size_t n) { return n > 0 && n <= kMostNets; }, "from 1 to 256");
  check_repeats("epochs", o.epochs);
  check_repeats("sweeps", o.boltzmann.sweeps);
  check_repeats("dreams", o.hopfield.dreams);
  require("target-error", o.target_error, positive, "above 0");
  require("smoothing", o.bayes.smoothing, not_negative, "0 or more");
  require("variance-floor", o.bayes.variance_floor, not_negative, "0 or more");
  require(
      "bins", o.bayes.bins, [](std::size_t n) { return n >= 2 && n <= 4096; }, "from 2 to 4096");
  require("checkpoint-every", o.checkpoint_every, not_negative, "0 or more");
  require("l2", o.l2, not_negative, "0 or more");
  require("weight-decay", o.weight_decay, not_negative, "0 or more");
  require("momentum", o.momentum, share, "from 0 to below 1");
  require("dropout", o.dropout, share, "from 0 to below 1");
  require("validation-split", o.validation_split, share, "from 0 to below 1");
  require("sweeps", o.boltzmann.sweeps, positive, "at least 1");
  require("chains", o.boltzmann.chains, positive, "at least 1");
  require("temperature", o.boltzmann.temperature, positive, "above 0");
  for (const std::size_t units : o.hidden.value_or(std::vector<std::size_t>())) {
    const bool no_layer = units == 0 && o.hidden->size() == 1;
    if ((units == 0 && !no_layer) || units > kMostUnits)
      refuse("--hidden: a layer has from 1 to {} units, not {}", kMostUnits, units);
  }
  if (o.validation != nullptr && o.validation_split) refuse("give --validation or --validation-split, not both");
}

}  // namespace spinet
