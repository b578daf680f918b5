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

/// Rows of a batch, of which any first so many are a fair sample, each with the number of rows that it stands for.
struct Sample {
  std::vector<std::uint32_t> rows;
  std::vector<size_t> copies;
};

bool can_take(Input::Kind kind, Distribution distribution);

/// Gives every column a distribution, and the binned ones their edges. `weight` is that of all training rows.
/// `draw(count)` gives a sample of at most so many rows, and is called only if a number needs a look.
std::vector<Term> choose_terms(const Batch& batch, size_t classes, const Wishes& wishes, double weight,
                               FunctionRef<Sample(size_t)> draw);

}  // namespace spinet::bayes
