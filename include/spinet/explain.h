#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "spinet/model.h"

// What naive Bayes, the perceptron and the delta rule have learnt, in the user's terms. Other models are refused.
namespace spinet {

/// A column, a category such as "sex=male" or a word, and how much it weighs.
struct Reason {
  std::string name;
  double weight = 0;
};

using Reasons = std::vector<Reason>;

inline constexpr std::size_t kUsualReasons = 3;

bool is_explainable(const Model& model);

/// For each row, the `count` reasons of the largest size, largest first. With classes, a weight above 0 speaks for the
/// prediction and against the runner-up. In regression it is what the reason adds to the first target.
std::vector<Reasons> explain(const Model& model, const Table& table, std::size_t count = kUsualReasons,
                             const Run& run = {});

/// Every parameter, with a value for each class or target.
struct WeightTable {
  std::vector<std::string> outputs;
  std::vector<std::string> features;
  std::vector<double> values;  ///< features x outputs.
};

WeightTable weights_of(const Model& model);

/// For each class or target, the `count` features that set it apart most.
std::vector<Reasons> top_features(const Model& model, std::size_t count = 8);

}  // namespace spinet
