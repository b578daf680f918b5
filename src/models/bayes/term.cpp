#include "models/bayes/term.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "kernels/likelihood.h"
#include "spinet/option.h"

namespace spinet::bayes {
namespace {

constexpr size_t kMaxTileRows = 64;
constexpr size_t kTileValues = 4096;  // 32 KB, to stay in the first cache

constexpr auto kTileRowNumbers = [] {
  std::array<std::uint32_t, kMaxTileRows> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

size_t width_of(std::span<const Slice> slices) {
  size_t width = 0;
  for (const Slice& slice : slices) width += slice.count;
  return width;
}

/// The flaws of the values, where copying them has shown those.
using KnownFlaws = std::optional<kernels::TileFlaws>;

template <class T>
KnownFlaws fetch(MatrixView<const T> in, const Slice& slice, RowList rows, MatrixView<double> out) {
  if (slice.count == 1) {
    // Many columns are more streams than the processor follows, so each asks for its next tile.
    const T* from = in.data + slice.first;
    for (size_t r = 0; r < rows.size(); r += 8) __builtin_prefetch(from + (rows[r] + rows.size()) * in.stride, 0, 2);
    for (size_t r = 0; r < rows.size(); ++r) out(r, 0) = from[rows[r] * in.stride];
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, std::uint8_t>) {
    return kernels::widen(in.slice_cols(slice.first, slice.count), rows, out);
  } else {
    for (size_t r = 0; r < rows.size(); ++r) std::copy_n(&in(rows[r], slice.first), slice.count, out.row(r));
  }
  return std::nullopt;
}

KnownFlaws fetch(const SparseView& in, const Slice& slice, RowList rows, MatrixView<double> out) {
  for (size_t r = 0; r < rows.size(); ++r) {
    std::fill_n(out.row(r), slice.count, 0);
    for (size_t entry = in.offsets[rows[r]]; entry < in.offsets[rows[r] + 1]; ++entry) {
      if (const size_t col = in.indices[entry] - slice.first; col < slice.count) out(r, col) += in.values[entry];
    }
  }
  return std::nullopt;
}

/// Calls `visit(first, values, flaws)` for each tile.
template <class Visit>
void fetch_tiles(std::span<const Slice> slices, Inputs inputs, RowList rows, const Visit& visit) {
  const size_t width = width_of(slices);
  // Separate columns are read two cache lines at a time at the least.
  const size_t least = slices.size() > 1 ? 16 : kernels::kScoredRows;
  const size_t fitting = std::clamp(kTileValues / std::max<size_t>(width, 1), least, kMaxTileRows);
  const size_t height = round_up(std::min(fitting - fitting % kernels::kScoredRows, rows.size()), kernels::kScoredRows);
  Matrix<double> buffer = kernels::padded_doubles(height, width);
  for (size_t first = 0; first < rows.size(); first += height) {
    const RowList part = rows.subspan(first, std::min(height, rows.size() - first));
    const MatrixView<double> values = buffer.view().slice_rows(0, part.size());
    size_t col = 0;
    KnownFlaws flaws;
    for (const Slice& slice : slices) {
      flaws = std::visit([&](const auto& in) { return fetch(in, slice, part, values.slice_cols(col, slice.count)); },
                         inputs[slice.input].values);
      col += slice.count;
    }
    visit(first, values, slices.size() == 1 ? flaws : std::nullopt);
  }
}

/// Turns values into what a term sums.
class TileMaker {
 public:
  TileMaker(const Term& term, Inputs inputs) : term_(term), inputs_(inputs) {}

  Tile from_dense(MatrixView<double> values, KnownFlaws known) {
    Tile tile{.rows = values.rows, .dense = values};
    if (term_.has_values()) return with_entries(tile, [&](size_t r) { add_cells(values[r]); });
    const kernels::TileFlaws flaws = known ? *known : kernels::inspect(values);
    const bool is_bernoulli = term_.distribution == Distribution::bernoulli;
    const bool is_gaussian = term_.distribution == Distribution::gaussian;
    gaps_.clear();
    for (std::uint32_t r = 0; r < values.rows && (flaws.missing || (flaws.negative && holds_counts())); ++r) {
      for (std::uint32_t c = 0; c < values.cols; ++c) {
        if (is_missing(values(r, c), r, c) && !is_gaussian) values(r, c) = is_bernoulli ? term_.threshold : 0;
      }
    }
    if (is_bernoulli) kernels::binarize(values, term_.threshold);
    tile.has_missing = flaws.missing && is_gaussian;
    tile.gaps = gaps_;
    return tile;
  }

  Tile from_sparse(const SparseView& in, RowList rows) {
    Tile tile{.rows = rows.size(), .entries = in, .entry_rows = rows};
    const auto is_count = [](float value) { return value >= 0 && value <= std::numeric_limits<float>::max(); };
    const auto is_clean = [&](std::uint32_t row) {
      return std::all_of(in.values + in.offsets[row], in.values + in.offsets[row + 1], is_count);
    };
    if (holds_counts() && std::ranges::all_of(rows, is_clean)) return tile;
    gaps_.clear();
    tile = with_entries(tile, [&](size_t r) {
      for (size_t entry = in.offsets[rows[r]]; entry < in.offsets[rows[r] + 1]; ++entry) {
        const float value = in.values[entry];
        if (is_missing(value, r, in.indices[entry])) continue;
        if (holds_counts() || value > term_.threshold) entries_.add(in.indices[entry], holds_counts() ? value : 1);
      }
    });
    tile.gaps = gaps_;
    return tile;
  }

  bool holds_counts() const {
    return term_.distribution == Distribution::multinomial || term_.distribution == Distribution::complement;
  }

 private:
  /// Notes a gap, and refuses a negative count.
  bool is_missing(double value, std::uint32_t row, std::uint32_t feature) {
    if (!std::isfinite(value)) {
      if (!holds_counts()) gaps_.push_back({row, feature});
      return true;
    }
    if (value >= 0 || !holds_counts()) return false;
    refuse("the {} distribution is for counts, but '{}' holds {}; choose gaussian or binned with --distribution",
           name_of(term_.distribution), inputs_[ColumnFinder(term_)[feature].input].name, value);
  }

  template <class AddRow>
  Tile with_entries(Tile tile, const AddRow& add_row) {
    entries_.offsets.resize(1);
    entries_.indices.clear();
    entries_.values.clear();
    for (size_t r = 0; r < tile.rows; ++r) {
      add_row(r);
      entries_.end_row();
    }
    tile.entries = entries_.view();
    tile.entry_rows = RowList(kTileRowNumbers).first(tile.rows);
    return tile;
  }

  void add_cells(std::span<const double> values) {
    const size_t before = entries_.indices.size();
    entries_.indices.resize(before + values.size());
    std::uint32_t* next = entries_.indices.data() + before;
    for (size_t feature = 0; feature < values.size(); ++feature) {
      const double value = values[feature];
      size_t cell = term_.starts[feature];
      size_t count = term_.starts[feature + 1] - cell;
      if (term_.distribution == Distribution::binned) {
        for (; count > 1; count -= count / 2) cell += count / 2 * (value > term_.edges[cell + count / 2 - 1]);
        if (std::isfinite(value)) *next++ = cell;
      } else if (value >= 0 && value < static_cast<double>(count) && value == static_cast<std::int32_t>(value)) {
        *next++ = cell + static_cast<std::int32_t>(value);
      }
    }
    entries_.indices.resize(next - entries_.indices.data());
    entries_.values.resize(entries_.indices.size(), 1);
  }

  const Term& term_;
  Inputs inputs_;
  std::vector<Tile::Gap> gaps_;
  SparseMatrix entries_;
};

}  // namespace

size_t Term::features() const { return width_of(slices); }

void for_each_raw_tile(std::span<const Slice> slices, Inputs inputs, RowList rows,
                       FunctionRef<void(size_t first, MatrixView<double> values)> visit) {
  fetch_tiles(slices, inputs, rows,
              [&](size_t first, MatrixView<double> values, KnownFlaws /*flaws*/) { visit(first, values); });
}

void for_each_tile(const Term& term, Inputs inputs, RowList rows, FunctionRef<void(const Tile&)> visit) {
  TileMaker maker(term, inputs);
  const auto pass_on = [&](size_t first, Tile tile) {
    tile.first = first;
    visit(tile);
  };
  const auto* sparse = std::get_if<SparseView>(&inputs[term.slices[0].input].values);
  const bool zero_adds_nothing =
      maker.holds_counts() || (term.distribution == Distribution::bernoulli && term.threshold >= 0);
  if (sparse != nullptr && zero_adds_nothing && term.slices.size() == 1 && term.slices[0].count == sparse->cols) {
    for (size_t first = 0; first < rows.size(); first += kMaxTileRows) {
      pass_on(first, maker.from_sparse(*sparse, rows.subspan(first, std::min(kMaxTileRows, rows.size() - first))));
    }
  } else {
    fetch_tiles(term.slices, inputs, rows, [&](size_t first, MatrixView<double> values, KnownFlaws flaws) {
      pass_on(first, maker.from_dense(values, flaws));
    });
  }
}

}  // namespace spinet::bayes
