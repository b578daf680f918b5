#pragma once

#include <optional>

#include "kernels/dense.h"
#include "models/hopfield/net.h"
#include "spinet/train_options.h"

namespace spinet::hopfield {

/// A rule with what the user chose for it. Whatever is unset depends on the patterns, and is chosen at each storing.
struct Storage {
  StorageRule rule = StorageRule::dense;
  std::optional<double> sharpness;
  std::optional<size_t> degree;
  std::optional<size_t> dreams;
  std::optional<size_t> epochs;
  std::optional<double> learning_rate;

  /// `options` over the `earlier` storage of a resumed memory, if any. Refuses what the rule does not use.
  static Storage choose(const TrainOptions& options, const Storage* earlier);
  static Storage load(const State& state);
  void save(State& state) const;

  /// Refuses a rule whose weights would be too many.
  void check_size(size_t pixels) const;
  /// About how many random patterns it holds.
  double capacity(size_t pixels) const;
};

/// The weights of any rule but dense.
Net learn_weights(const Patterns& patterns, const Storage& storage, const Run& run, History& history);
Net learn_margins(const Patterns& patterns, const Storage& storage, const Run& run, History& history);

/// Steps square weights against the gradient left^T right, in parallel, and clears their diagonal.
void step_weights(MatrixView<const float> left, MatrixView<const float> right, const kernels::Step& step,
                  kernels::PackedMatrix& weights, kernels::Moments moments = {});

/// Rounds weights to 13 bits, unless a `quantum` is given that they are all multiples of.
Net round_weights(const kernels::PackedMatrix& weights, std::span<const float> biases = {}, double quantum = 0);

}  // namespace spinet::hopfield
