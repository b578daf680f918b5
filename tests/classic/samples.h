#pragma once

#include <fmt/format.h>

#include "core/random.h"
#include "data/tables.h"
#include "spinet/spinet.h"
#include "stream/table_builder.h"

namespace spinet::testing {

/// Three classes in "y" and a quantity in "z", with a column of each kind and some gaps.
inline Table mixed_table(size_t rows, std::uint64_t seed = 1) {
  Random random(seed, "mixed table");
  const auto label = cells_from(rows, [&](size_t /*row*/) { return random.below(3); });
  const auto column = [&](const auto& cell) { return cells_from(rows, [&](size_t row) { return cell(label[row]); }); };
  const auto mostly = [&](size_t k) { return random.uniform() < 0.7 ? k : random.below(3); };
  const auto normal = column([&](size_t k) { return 2.0 * k + random.normal(); });
  return {{text("y", column([](size_t k) { return std::string(1, 'a' + k); })),
           numbers("z", cells_from(rows, [&](size_t row) { return 50 + 3 * normal[row] + random.normal(); })),
           numbers("normal", normal),
           numbers("skewed", column([&](size_t k) { return random.below(10) ? std::exp(k + random.normal()) : NAN; })),
           text("flag", column([&](size_t k) { return std::string(mostly(k) == 0 ? "yes" : "no"); })),
           text("colour", column([&](size_t k) { return random.below(10) ? fmt::format("hue{}", mostly(k)) : ""; })),
           text("note", column([&](size_t k) {
                  return fmt::format("it was word{} and then word{} with w{}", mostly(k), mostly(k), random.below(30));
                }))}};
}

inline std::vector<std::uint32_t> row_range(std::uint32_t first, std::uint32_t end) {
  return cells_from(end - first, [first](size_t i) { return static_cast<std::uint32_t>(first + i); });
}

}  // namespace spinet::testing
