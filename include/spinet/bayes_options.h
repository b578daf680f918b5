#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spinet {

/// How naive Bayes describes a column within each class.
enum class Distribution { gaussian, binned, categorical, bernoulli, multinomial, complement };
constexpr auto names_of(Distribution /*tag*/) {
  return std::to_array<std::string_view>(
      {"gaussian", "binned", "categorical", "bernoulli", "multinomial", "complement"});
}

struct BayesOptions {
  /// Items such as "age=binned", or a bare "gaussian" for every column that can take it. Unset: chosen by column.
  std::vector<std::string> distribution;
  std::vector<std::string> priors;       ///< {"uniform"}, or items such as "spam=0.1". Unset: the classes' shares.
  std::optional<double> smoothing;       ///< Added to every count. Unset: 1.
  std::optional<double> variance_floor;  ///< As a share of the column's own variance. Unset: 1e-9.
  std::optional<std::size_t> bins;       ///< The most for a binned number. Unset: from the number of rows.
  std::optional<double> binarize;        ///< Bernoulli: a value above this is on. Unset: 0.
};

}  // namespace spinet
