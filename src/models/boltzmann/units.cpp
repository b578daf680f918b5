#include "models/boltzmann/units.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "kernels/rows.h"

namespace spinet::boltzmann {

size_t Units::discrete() const { return std::accumulate(groups.begin(), groups.end(), binary); }

double Units::states() const {
  double count = gaussian > 0 ? std::numeric_limits<double>::infinity() : std::exp2(binary);
  for (const size_t size : groups) count *= static_cast<double>(size);
  return count;
}

std::vector<kernels::Digit> Units::digits() const {
  std::vector<kernels::Digit> digits(binary);
  for (size_t unit = 0; unit < binary; ++unit) digits[unit].first = unit;
  for_each_group([&](size_t first, size_t size) { digits.push_back({first, size}); });
  return digits;
}

Units Units::unknown_in(std::span<const float> row, std::vector<std::uint32_t>& places) const {
  Units unknown;
  const size_t first_gaussian = discrete();
  for (std::uint32_t unit = 0; unit < row.size(); ++unit) {
    if (!std::isnan(row[unit])) continue;
    places.push_back(unit);
    if (unit < binary) ++unknown.binary;
    if (unit >= first_gaussian) ++unknown.gaussian;
  }
  for_each_group([&](size_t first, size_t size) {
    if (std::isnan(row[first])) unknown.groups.push_back(size);
  });
  return unknown;
}

void write_state(std::span<const kernels::Digit> digits, size_t number, float* row) {
  for (const kernels::Digit& digit : digits) {
    if (digit.units == 1) {
      row[digit.first] = static_cast<float>(number % 2 != 0);
      number /= 2;
    } else {
      std::fill_n(row + digit.first, digit.units, 0.0F);
      row[digit.unit(number % digit.units)] = 1;
      number /= digit.units;
    }
  }
}

bool Samples::is_complete() const { return std::ranges::find(has_gaps, 1) == has_gaps.end(); }

void Samples::fetch(RowList rows, MatrixView<float> out) const {
  if (rows.empty()) return;
  kernels::gather({.dense = discrete.view()}, rows, rows.subspan(std::min<size_t>(2, rows.size())), out);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (has_gaps[rows[i]] != 0) std::replace(out.row(i), out.row(i) + discrete.cols(), float{kUnknown}, NAN);
    std::copy_n(gaussian.row(rows[i]), gaussian.cols(), out.row(i) + discrete.cols());
  }
}

std::vector<float> Samples::fetch(size_t row) const {
  std::vector<float> values(discrete.cols() + gaussian.cols());
  fetch(std::array{static_cast<std::uint32_t>(row)}, {values.data(), 1, values.size()});
  return values;
}

Samples Samples::select(RowList rows) const {
  Samples chosen{{rows.size(), discrete.cols()}, {rows.size(), gaussian.cols()}};
  for (size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(discrete.row(rows[i]), discrete.cols(), chosen.discrete.row(i));
    std::copy_n(gaussian.row(rows[i]), gaussian.cols(), chosen.gaussian.row(i));
    chosen.has_gaps.push_back(has_gaps[rows[i]]);
  }
  return chosen;
}

std::vector<double> Samples::means(const Units& units) const {
  constexpr size_t kRowsAtOnce = 64;
  std::vector<double> sums(units.size());
  std::vector<double> counts(units.size(), static_cast<double>(rows()) + 1);
  std::fill_n(sums.begin(), units.binary, 0.5);
  units.for_each_group(
      [&](size_t first, size_t size) { std::fill_n(&sums[first], size, 1 / static_cast<double>(size)); });

  const std::vector<std::uint32_t> order = all_rows(rows());
  Matrix<float> part = padded_matrix(kRowsAtOnce, units.size());
  for (size_t first = 0; first < rows(); first += kRowsAtOnce) {
    const MatrixView<float> values = part.view().slice_rows(0, std::min(kRowsAtOnce, rows() - first));
    fetch(RowList(order).subspan(first, values.rows), values);
    for (size_t row = 0; row < values.rows; ++row) {
      for (size_t unit = 0; has_gaps[first + row] != 0 && unit < values.cols; ++unit) {
        if (!std::isnan(values(row, unit))) continue;
        values(row, unit) = 0;
        --counts[unit];
      }
    }
    AlignedVector<float> totals(padded(values.cols));
    kernels::add_rows(values, totals.data());
    for (size_t unit = 0; unit < values.cols; ++unit) sums[unit] += totals[unit];
  }
  for (size_t unit = 0; unit < sums.size(); ++unit) sums[unit] /= counts[unit];
  return sums;
}

std::vector<std::uint32_t> Samples::first_equals(RowList rows) const {
  std::vector<std::uint32_t> firsts(rows.begin(), rows.end());
  if (gaussian.cols() > 0) return firsts;
  std::unordered_map<std::string_view, std::uint32_t> seen(rows.size());
  for (std::uint32_t& row : firsts) {
    row = seen.try_emplace({reinterpret_cast<const char*>(discrete.row(row)), discrete.cols()}, row).first->second;
  }
  return firsts;
}

std::vector<std::uint32_t> all_rows(size_t count) {
  std::vector<std::uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace spinet::boltzmann
