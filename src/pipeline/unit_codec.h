#pragma once

#include <string>
#include <vector>

#include "core/state.h"
#include "data/schema.h"
#include "models/boltzmann/units.h"
#include "spinet/boltzmann_options.h"
#include "spinet/results.h"

namespace spinet {

/// From this many columns on, a table of 0 to 255 holds pixels.
inline constexpr size_t kLeastPixelColumns = 64;

/// How one source, an input of the schema or a column of its block, becomes visible units.
struct UnitCode {
  enum class Kind : std::uint8_t {
    pair,       ///< One unit, off at `low` and on at `high`. There is no other value.
    threshold,  ///< One unit, on above the middle of `low` and `high`.
    gaussian,   ///< One unit, which is 0 at `low` and 1 at `high`.
    category,   ///< A unit for each value, or one unit for two values.
  };

  Kind kind = Kind::pair;
  double low = 0;
  double high = 1;
  size_t first = 0;  ///< Its first unit.
  size_t units = 1;
};

/// Turns a frame into the visible units of a Boltzmann machine, and units back into cells.
class UnitCodec {
 public:
  /// Adds to `schema` how its booleans are spelt, and what became of each number.
  static UnitCodec fit(Schema& schema, const Table& table, const Frame& frame, std::optional<VisibleUnits> visible,
                       bool has_gaussians, const Run& run);
  static UnitCodec load(const Schema& schema, const State& state);
  void store(State& state) const;

  const boltzmann::Units& units() const { return units_; }
  const std::vector<UnitCode>& codes() const { return codes_; }
  /// The sources before the block.
  size_t named_sources() const { return inputs_.size(); }
  /// -log of each Gaussian unit's scale.
  std::vector<double> log_jacobians() const;
  /// Spins where the data is -1 and 1.
  UnitStates natural_states() const;

  boltzmann::Samples encode(const Frame& frame, size_t first, size_t count) const;

  /// How many values a source has; 0 for a real number.
  size_t values(size_t source) const;
  /// The value with this number.
  Listing::Cell cell(size_t source, size_t value) const;
  /// What a Gaussian unit stands for.
  Listing::Cell real_cell(size_t source, float unit) const;
  /// Complete rows of units as a table like the training one.
  Table decode(MatrixView<const float> rows, const std::vector<size_t>& block_shape) const;

  /// A block's columns are called by their positions.
  std::string source_name(size_t source) const;
  std::vector<std::string> unit_names() const;

 private:
  UnitCodec(const Schema& schema, std::vector<UnitCode> codes);
  void encode_number(size_t source, double value, size_t row, boltzmann::Samples& out) const;
  void encode_category(size_t source, std::int32_t value, size_t row, boltzmann::Samples& out) const;
  void encode_block(const Block& block, size_t first, size_t at, size_t count, boltzmann::Samples& out) const;
  void check_pixel_scale(double largest, bool are_bytes) const;

  std::vector<InputSpec> inputs_;
  std::vector<UnitCode> codes_;
  boltzmann::Units units_;
  size_t first_position_ = 1;
  bool is_plain_block_ = false;  ///< All of the block has one threshold.
};

/// Calls `visit(row, values)` with a span of bytes or floats for each of `count` rows of a block, from `first` on.
template <class Visit>
void for_each_block_row(const Block& block, size_t first, size_t count, const Visit& visit) {
  std::vector<float> spread;
  for (size_t row = first; row < first + count; ++row) {
    if (const auto* bytes = std::get_if<MatrixView<const std::uint8_t>>(&block.values)) {
      visit(row, (*bytes)[row]);
    } else if (const auto* floats = std::get_if<MatrixView<const float>>(&block.values)) {
      visit(row, (*floats)[row]);
    } else if (const auto* doubles = std::get_if<MatrixView<const double>>(&block.values)) {
      spread.assign(doubles->row(row), doubles->row(row) + doubles->cols);
      visit(row, std::span<const float>(spread));
    } else if (const auto* sparse = std::get_if<SparseView>(&block.values)) {
      spread.assign(sparse->cols, 0);
      for (size_t i = sparse->offsets[row]; i < sparse->offsets[row + 1]; ++i)
        spread[sparse->indices[i]] += sparse->values[i];
      visit(row, std::span<const float>(spread));
    }
  }
}

/// Refuses rows that would take too much memory as dense units.
void check_sample_size(size_t rows, size_t units);

}  // namespace spinet
