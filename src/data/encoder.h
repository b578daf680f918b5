#pragma once

#include <vector>

#include "core/features.h"
#include "core/state.h"
#include "data/schema.h"

namespace spinet {

/// How numbers become features.
struct Encoding {
  bool robust = false;  ///< By quartiles with a soft clip, rather than by mean and standard deviation.
  size_t knots = 0;     ///< The most knots for each number; 0 for none.
  /// Where the frame is a sample: what all rows say of each input.
  std::span<const ValueMoments> all_rows;
};

/// One dense feature: x = (value - centre) * scale, or 0 where the value is missing.
struct NumberCode {
  size_t source = 0;  ///< An input of the schema or, counting on past those, a column of the block.
  double period = 0;  ///< Unless 0, the value is the source modulo this: a date's time of day, weekday or season.
  double centre = 0;
  double scale = 1;
  std::vector<float> knots;    ///< Ascending values of x. The two around a row's x share a weight of 1.
  bool marks_missing = false;  ///< A sparse column after the knots is 1 where the value is missing.
};

/// What one feature stands for.
struct FeatureSource {
  enum class Role { number, knot, missing, category, unseen, word };

  Role role = Role::number;
  size_t source = 0;  ///< As in NumberCode.
  size_t item = 0;    ///< Which knot, category or word.
  // Before any clip, a number's feature is phase_of(value, period) * scale + shift.
  double period = 0;
  double scale = 1;
  double shift = 0;
};

/// Memory that encoded features point into.
struct FeatureStore {
  AlignedVector<float> dense;
  SparseMatrix sparse;
  SparseMatrix expanded;
};

/// Gives a buffer that is filled again and again at least this size, and room for the next time. Its values are lost.
template <class T>
void grow(AlignedVector<T>& buffer, size_t size) {
  if (buffer.capacity() < size) {
    const size_t spare = buffer.size() > 1 ? size / 16 : 0;
    buffer = AlignedVector<T>();
    buffer.reserve(size + spare);
  }
  if (buffer.size() < size) buffer.resize(size);
}

/// Turns a frame into the scaled features of a neural model.
/// Dense: the numbers, or else a wide block, which is scaled as it is read and never copied.
/// Sparse, in this order: each number's knots and missing mark; each category one-hot, with a last two columns for
/// unseen and missing values; each text's words, as sqrt(count / total); a sparse block.
class Encoder {
 public:
  static Encoder fit(const Schema& schema, const Frame& frame, std::span<const std::uint32_t> rows, Encoding encoding);
  static Encoder load(const Schema& schema, const State& state);
  void store(State& state) const;

  size_t dense_cols() const { return reads_block_directly() ? block_scale_.size() : numbers_.size(); }
  size_t sparse_cols() const { return sparse_cols_; }
  /// Of the dense features, and then of the sparse ones.
  std::vector<FeatureSource> sources() const;

  /// The features of `count` rows from `first` on. They borrow from the frame, `store` and the encoder.
  Features encode(const Frame& frame, size_t first, size_t count, FeatureStore& store) const;
  /// The same for rows of raw values, one for each input and then each column of the block. All must be numbers.
  Features encode(MatrixView<const float> values, FeatureStore& store) const;

  /// `encode` in two steps, for many rows. In the compact form, which caches keep, a number is its dense feature
  /// alone: not yet clipped, and NaN where a gap matters.
  Features encode_compact(const Frame& frame, FeatureStore& store) const;
  /// The numbers must lie in `store`, and are clipped there.
  Features expand(Features compact, FeatureStore& store) const;

  const std::vector<NumberCode>& numbers() const { return numbers_; }
  /// Whether a number's dense feature is x / sqrt(1 + (x / 3)^2), which tames outliers (Holzmueller and others, 2024).
  bool clips() const { return clips_; }
  /// For each column of a block that is not among `numbers()`. A sparse block has no shift.
  std::span<const float> block_scale() const { return block_scale_; }
  std::span<const float> block_shift() const { return block_shift_; }

 private:
  /// A category or a text.
  struct Lookup {
    size_t input;
    size_t first_col;
    size_t values;
    bool is_text;
  };

  bool reads_block_directly() const { return !block_shift_.empty(); }
  void lay_out(const Schema& schema);
  void fit_block(const Block& block, std::span<const std::uint32_t> rows, Encoding encoding);
  template <class Value>
  void encode_numbers(const Value& value_of, float* dense, SparseMatrix& sparse) const;
  template <class Sparse>
  float expand_number(const NumberCode& number, float x, size_t& col, Sparse& sparse) const;
  double source_value(const Frame& frame, size_t row, size_t source) const;
  void encode_lookups(const Frame& frame, size_t row, SparseMatrix& sparse) const;
  void start_rows(size_t count, FeatureStore& store) const;
  Features view_of(size_t count, const FeatureStore& store) const;

  std::vector<NumberCode> numbers_;
  bool clips_ = false;
  std::vector<float> block_scale_;
  std::vector<float> block_shift_;

  std::vector<KnotRange> knot_ranges_;
  std::vector<Lookup> lookups_;
  size_t input_count_ = 0;
  size_t block_first_col_ = 0;
  size_t sparse_cols_ = 0;
};

/// One element of a block of any kind.
double block_value(const Block& block, size_t row, size_t col);

/// `value` modulo `period`, or itself for a period of 0.
double phase_of(double value, double period);

}  // namespace spinet
