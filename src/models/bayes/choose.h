#pragma once

#include <optional>
#include <vector>

#include "models/bayes/term.h"

namespace spinet::bayes {

struct Wishes {
  std::vector<std::optional<Distribution>>
      distributions;  ///< Empty, or one for each input. Unset: chosen from the data.
  std::optional<size_t> bins;
  double threshold = 0;
};

bool can_take(Input::Kind kind, Distribution distribution);

/// Gives every column a distribution, and the binned ones their edges.
std::vector<Term> choose_terms(const Batch& batch, size_t classes, const Wishes& wishes);

}  // namespace spinet::bayes
