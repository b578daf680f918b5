#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "core/features.h"
#include "core/function_ref.h"
#include "core/matrix.h"
#include "spinet/bayes_options.h"

namespace spinet::bayes {

/// One column, one text or one block of numbers, borrowed. NaN and a negative code are missing.
struct Input {
  enum class Kind { numbers, flags, codes, words };

  std::variant<MatrixView<const double>, MatrixView<const float>, MatrixView<const std::uint8_t>,
               MatrixView<const std::int32_t>, SparseView>
      values;
  Kind kind = Kind::numbers;
  size_t categories = 0;  ///< Of codes.
  std::string_view name;  ///< For messages.

  size_t cols() const {
    return std::visit([](const auto& view) { return view.cols; }, values);
  }
};

using Inputs = std::span<const Input>;

/// Rows to learn from. `classes` and `weights` are indexed as the inputs are; without weights each row counts once.
struct Batch {
  Inputs inputs;
  RowList rows;
  std::span<const std::int32_t> classes;
  std::span<const float> weights;

  double weight(size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

/// Neighbouring columns of one input.
struct Slice {
  size_t input = 0;
  size_t first = 0;
  size_t count = 0;

  bool operator==(const Slice&) const = default;
};

/// Columns that share a distribution: one factor of the likelihood. Its features are its slices' columns, in order.
/// It keeps a sum for each class and cell. A binned or categorical feature has a cell for each value; any other has
/// one.
struct Term {
  Distribution distribution = Distribution::gaussian;
  std::vector<Slice> slices;
  std::vector<size_t> starts;  ///< Binned and categorical: each feature's first cell, and the end.
  std::vector<double> edges;   ///< Binned: each cell's upper edge. A feature's last one is not used.
  double threshold = 0;        ///< Bernoulli: a value above this is on.

  bool has_values() const { return distribution == Distribution::binned || distribution == Distribution::categorical; }
  size_t features() const;
  size_t cells() const { return has_values() ? starts.back() : features(); }

  bool operator==(const Term&) const = default;
};

/// Some rows of a term in the form that its kernels take: dense, or as entries with a column for each cell.
struct Tile {
  size_t first = 0;  ///< The place of its first row among those asked for.
  size_t rows = 0;
  MatrixView<const double> dense;
  bool has_missing = false;  ///< Gaussian: the missing values are still in `dense`. Elsewhere they are zero.
  std::optional<SparseView> entries;
  RowList entry_rows;

  struct Gap {
    std::uint32_t row;
    std::uint32_t feature;
  };
  std::span<const Gap> gaps;  ///< Gaussian and Bernoulli: the missing values.
};

/// Passes `rows` of a term to `visit`, a few at a time. Refuses a negative count.
void for_each_tile(const Term& term, Inputs inputs, RowList rows, FunctionRef<void(const Tile&)> visit);

/// The same for the bare values of some columns.
void for_each_raw_tile(std::span<const Slice> slices, Inputs inputs, RowList rows,
                       FunctionRef<void(size_t first, MatrixView<double> values)> visit);

/// Says where a term's features come from, each as a slice of one column. Asked in rising order, it takes constant
/// time.
class ColumnFinder {
 public:
  explicit ColumnFinder(const Term& term) : slice_(term.slices.data()) {}

  Slice operator[](size_t feature) {
    while (feature < start_) start_ -= (--slice_)->count;
    while (feature >= start_ + slice_->count) start_ += (slice_++)->count;
    return {slice_->input, slice_->first + feature - start_, 1};
  }

 private:
  const Slice* slice_;
  size_t start_ = 0;
};

}  // namespace spinet::bayes
