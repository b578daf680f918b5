#include "stream/holdout.h"

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "data/column_lookup.h"
#include "data/split.h"
#include "stream/row_hash.h"

namespace spinet {

Holdout::Holdout(const Table& sample, RowList rows, ColumnOptions options, size_t count, double share,
                 std::uint64_t seed)
    : options_(std::move(options)), seed_(seed) {
  if (share == 0) return;
  if (options_.split_by.empty() && options_.order_by.empty()) {
    for (size_t part = 1; part <= count; ++part) cuts_.push_back(share * static_cast<double>(part));
    share_ = cuts_.back();
    return;
  }
  if (!options_.split_by.empty() && !options_.order_by.empty()) {
    refuse("--split-by with --order-by needs all rows in one memory; give one of them, or a --validation file");
  }
  const std::vector<double> all_keys = keys_of(sample, Random(seed, "split"));
  std::vector<double> keys;
  for (const size_t row : rows) keys.push_back(all_keys[row]);
  std::ranges::sort(keys);
  const auto length = static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(keys.size())));
  // Some rows must be left to train on, so the highest key is never held out.
  const auto highest = std::ranges::lower_bound(keys, keys.back());
  for (auto first = keys.begin(); first < highest && cuts_.size() < (options_.order_by.empty() ? count : 1);) {
    cuts_.push_back(first[std::min(length, highest - first) - 1]);
    first = std::ranges::upper_bound(keys, cuts_.back());
    share_ = static_cast<double>(first - keys.begin()) / static_cast<double>(keys.size());
  }
}

std::vector<double> Holdout::keys_of(const Table& table, Random random) {
  std::vector<double> keys(table.rows());
  if (!options_.order_by.empty()) {
    const Converted times = times_of(table, options_.order_by, options_.date_order);
    std::ranges::transform(times.numbers, keys.begin(),
                           [](double time) { return std::isnan(time) ? INFINITY : -time; });
    return keys;
  }
  std::ranges::generate(keys, [&] { return random.uniform(); });
  if (options_.split_by.empty()) return keys;
  const Column& groups = require_column(table, options_.split_by, "--split-by");
  const std::vector<std::uint64_t> hashes = hash_cells(table, groups, seed_);
  for (size_t row = 0; row < keys.size(); ++row) {
    const bool is_alone = groups.is_numeric() ? std::isnan(groups.numbers[row]) : groups.codes[row] == Column::kEmpty;
    if (!is_alone) keys[row] = static_cast<double>(hashes[row]) * 0x1p-64;
  }
  return keys;
}

std::vector<Part> Holdout::parts_of(const Table& batch, Random random) {
  std::vector<Part> parts(batch.rows(), kNoPart);
  if (cuts_.empty()) return parts;
  const std::vector<double> keys = keys_of(batch, random);
  for (size_t row = 0; row < keys.size(); ++row) {
    if (keys[row] <= cuts_.back())
      parts[row] = static_cast<Part>(std::ranges::lower_bound(cuts_, keys[row]) - cuts_.begin());
  }
  return parts;
}

}  // namespace spinet
