#include "data/split.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "core/errors.h"
#include "core/random.h"
#include "core/text.h"
#include "data/column_lookup.h"
#include "data/convert.h"
#include "data/dates.h"
#include "data/levels.h"

namespace spinet {
namespace {

/// Rows are dealt out in groups. Without `split_by`, each row is a group.
class Splitter {
 public:
  Splitter(const TargetValues& targets, size_t count, double fraction)
      : targets_(targets), count_(count), fraction_(fraction), groups_(targets.rows.size()) {
    for (size_t i = 0; i < targets.rows.size(); ++i) classes_ = std::max(classes_, class_of(i) + 1);
  }

  void group_by(const Column& column) {
    Column storage;
    const Column& text = as_text(column, storage);
    std::unordered_map<std::string_view, std::uint32_t> by_value;
    std::vector<std::optional<std::uint32_t>> by_level(text.levels.size());
    groups_ = 0;
    for (const std::uint32_t row : targets_.rows) {
      auto group = static_cast<std::uint32_t>(groups_);  // a row with an empty cell is a group of its own
      if (const std::int32_t level = text.codes[row]; level != Column::kEmpty) {
        if (!by_level[level]) by_level[level] = by_value.try_emplace(trim(text.levels[level]), group).first->second;
        group = *by_level[level];
      }
      if (group == groups_) ++groups_, sizes_.push_back(0);
      ++sizes_[group];
      group_of_.push_back(group);
    }
  }

  /// Class by class and in random order, each group goes to the part that is furthest behind its share.
  void deal(std::uint64_t seed) {
    std::vector<std::vector<std::uint32_t>> strata(classes_);
    for (size_t i = 0, next = 0; i < targets_.rows.size(); ++i) {
      if (group_of(i) == next) strata[class_of(i)].push_back(static_cast<std::uint32_t>(next++));
    }
    // The order of the classes is that of their first rows, so that it does not depend on how labels are spelled.
    std::erase_if(strata, [](const auto& stratum) { return stratum.empty(); });
    std::ranges::sort(strata, {}, [](const auto& stratum) { return stratum[0]; });
    const Random random(seed, "split");
    parallel_for(strata.size(), [&](size_t i) { random.fork(i).shuffle(std::span(strata[i])); });

    part_of_.resize(groups_);
    std::vector<double> shares(count_ + 1, fraction_);
    shares[count_] = std::max(0.0, 1 - fraction_ * static_cast<double>(count_));
    std::vector<double> owed(count_ + 1);
    for (const auto& stratum : strata) {
      for (const std::uint32_t group : stratum) {
        const double size = sizes_.empty() ? 1 : sizes_[group];
        for (size_t part = 0; part <= count_; ++part) owed[part] += shares[part] * size;
        const auto end = owed.end() - (shares[count_] < 1e-9 ? 1 : 0);
        const auto neediest = std::max_element(owed.begin(), end);
        *neediest -= size;
        part_of_[group] = static_cast<std::uint32_t>(neediest - owed.begin());
      }
    }
  }

  /// Holds out the latest groups, as one part. A group is as late as its latest row; a missing time is early.
  void hold_latest(std::span<const double> times) {
    constexpr double kEarliest = -std::numeric_limits<double>::infinity();
    std::vector<double> latest(groups_, kEarliest);
    for (size_t i = 0; i < targets_.rows.size(); ++i) {
      latest[group_of(i)] = std::max(latest[group_of(i)], times[targets_.rows[i]]);
    }
    std::vector<double> by_row(targets_.rows.size());
    for (size_t i = 0; i < by_row.size(); ++i) by_row[i] = latest[group_of(i)];
    const size_t wanted = std::min<size_t>(std::llround(fraction_ * by_row.size()), by_row.size() - 1);
    const auto last_kept = by_row.end() - wanted - 1;
    std::nth_element(by_row.begin(), last_kept, by_row.end());
    // Rows of one time stay together: in training, unless they are the very latest.
    const double cut = *last_kept;
    const bool hold_ties = wanted > 0 && *std::max_element(last_kept, by_row.end()) == cut;
    count_ = 1;
    part_of_.resize(groups_);
    for (size_t group = 0; group < groups_; ++group) {
      part_of_[group] = latest[group] > cut || (hold_ties && latest[group] == cut) ? 0 : 1;
    }
  }

  /// Where one part holds a whole class, the group of its first row goes to training for good.
  void keep_every_class() {
    constexpr std::uint32_t kUnmet = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::uint32_t> first_group(classes_, kUnmet);
    std::vector<bool> is_spread(classes_);
    for (size_t i = 0; i < targets_.rows.size(); ++i) {
      std::uint32_t& first = first_group[class_of(i)];
      if (first == kUnmet) first = group_of(i);
      if (part_of_[first] != part_of_[group_of(i)]) is_spread[class_of(i)] = true;
    }
    for (size_t label = 0; label < classes_; ++label) {
      if (first_group[label] != kUnmet && !is_spread[label]) part_of_[first_group[label]] = count_;
    }
  }

  Split split(size_t part) const {
    Split split;
    split.train.reserve(targets_.rows.size());
    for (size_t i = 0; i < targets_.rows.size(); ++i) {
      (part_of_[group_of(i)] == part ? split.validation : split.train).push_back(targets_.rows[i]);
    }
    return split;
  }

 private:
  size_t class_of(size_t i) const { return targets_.classes.empty() ? 0 : targets_.classes[targets_.rows[i]] + 1; }
  std::uint32_t group_of(size_t i) const { return group_of_.empty() ? i : group_of_[i]; }

  const TargetValues& targets_;
  size_t count_;
  double fraction_;
  size_t groups_;
  size_t classes_ = 0;
  std::vector<std::uint32_t> group_of_;  // numbered in order of first appearance
  std::vector<std::uint32_t> sizes_;
  std::vector<std::uint32_t> part_of_;  // for each group; `count_` is the part that always trains
};

}  // namespace

Converted times_of(const Table& table, const std::string& name, std::optional<DateOrder>& order) {
  const Column& column = require_column(table, name, "--order-by");
  if (column.is_numeric() || std::ranges::none_of(column.levels, could_be_date)) {
    return to_numbers(table, column, Strays::refuse);
  }
  if (!order) order = settle_date_order(table, column, kAskForDateOrder);
  return to_dates(table, column, order, Strays::refuse);
}

std::vector<Split> make_splits(const Table& table, const TargetValues& targets, const ColumnOptions& options,
                               size_t count, double fraction, std::uint64_t seed) {
  if (targets.rows.empty()) return std::vector<Split>(count);
  Splitter splitter(targets, count, fraction);
  if (!options.split_by.empty()) splitter.group_by(require_column(table, options.split_by, "--split-by"));
  if (options.order_by.empty()) {
    splitter.deal(seed);
  } else {
    std::optional<DateOrder> order = options.date_order;
    splitter.hold_latest(times_of(table, options.order_by, order).numbers);
  }
  splitter.keep_every_class();
  std::vector<Split> splits(count);
  parallel_for(count, [&](size_t part) { splits[part] = splitter.split(options.order_by.empty() ? part : 0); });
  return splits;
}

}  // namespace spinet
