#pragma once

#include <array>
#include <string_view>

namespace spinet {

/// `automatic` is the best recipe that spinet has; `plain` is the textbook and nothing else.
enum class Recipe { automatic, plain };
constexpr auto names_of(Recipe /*tag*/) { return std::to_array<std::string_view>({"auto", "plain"}); }

/// How much time the automatic recipe spends on accuracy.
enum class Effort { low, normal, high };
constexpr auto names_of(Effort /*tag*/) { return std::to_array<std::string_view>({"low", "normal", "high"}); }

enum class Activation { identity, relu, sigmoid, tanh, silu };
constexpr auto names_of(Activation /*tag*/) {
  return std::to_array<std::string_view>({"identity", "relu", "sigmoid", "tanh", "silu"});
}

/// `auto_select` trains briefly with each loss that fits, and keeps the best on validation.
enum class Loss { mse, cross_entropy, binary_cross_entropy, mae, huber, auto_select };
constexpr auto names_of(Loss /*tag*/) {
  return std::to_array<std::string_view>(
      {"mse", "cross-entropy", "binary-cross-entropy", "mae", "huber", "auto-select"});
}

enum class Optimizer { sgd, momentum, adam, rprop };
constexpr auto names_of(Optimizer /*tag*/) {
  return std::to_array<std::string_view>({"sgd", "momentum", "adam", "rprop"});
}

/// How the learning rate changes as training goes on.
enum class Schedule { constant, cosine, linear, plateau, bold_driver };
constexpr auto names_of(Schedule /*tag*/) {
  return std::to_array<std::string_view>({"constant", "cosine", "linear", "plateau", "bold-driver"});
}

/// Which weights a perceptron answers with: their mean over training, the best that it met, or the last.
enum class PerceptronForm { averaged, pocket, plain };
constexpr auto names_of(PerceptronForm /*tag*/) {
  return std::to_array<std::string_view>({"averaged", "pocket", "plain"});
}

}  // namespace spinet
