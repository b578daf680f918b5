#pragma once

#include <cstdint>
#include <vector>

#include "data/convert.h"
#include "data/target.h"

namespace spinet {

/// Rows of one table, each list ascending.
struct Split {
  std::vector<std::uint32_t> train;
  std::vector<std::uint32_t> validation;
};

/// `count` splits of `targets.rows`, each holding out about `fraction` of them (count * fraction <= 1).
/// The held-out parts are disjoint and stratified by class, and every class keeps a row in each training part.
/// `options.split_by` keeps groups together. With `options.order_by` every split holds out the same, latest rows.
/// A validation part may come out empty in a tiny table.
std::vector<Split> make_splits(const Table& table, const TargetValues& targets, const ColumnOptions& options,
                               size_t count, double fraction, std::uint64_t seed);

/// The numbers or dates of the column that --order-by names. Sets `order` if the dates need one and it is unset.
Converted times_of(const Table& table, const std::string& name, std::optional<DateOrder>& order);

}  // namespace spinet
