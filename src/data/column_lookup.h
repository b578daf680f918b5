#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/text_index.h"
#include "spinet/table.h"

namespace spinet {

/// Finds columns by name, each in constant time. An exact name wins; then surrounding spaces are ignored; then letter
/// case too, where only one column matches.
class ColumnLookup {
 public:
  /// `source` names the file in messages.
  explicit ColumnLookup(std::vector<std::string> names, std::string source = "the table");
  explicit ColumnLookup(const Table& table);

  /// By name alone: for the names that a model stored.
  std::optional<std::size_t> find_name(std::string_view name) const;

  /// By name, or else by 1-based position: for what a user typed.
  std::optional<std::size_t> find(std::string_view name) const;

  /// The same, but refuses with the names at hand. `purpose` says who asks, such as "--target".
  std::size_t require(std::string_view name, std::string_view purpose) const;

  /// For messages: "'a', 'b' and 40 more".
  std::string list_names() const;

 private:
  /// The names without their spaces, and without their case too.
  struct LooseNames {
    explicit LooseNames(std::span<const std::string> names);

    std::vector<std::string> trimmed;
    std::vector<std::string> folded;
    TextIndex by_trimmed;
    TextIndex by_folded;
  };

  /// Made on first use, since most names are exact. So one lookup serves one thread.
  const LooseNames& loose() const;

  std::vector<std::string> names_;
  std::string source_;
  TextIndex exact_;
  mutable std::optional<LooseNames> loose_;
};

/// `find_name` and `require` for a single name. They build no index where the name is exact.
const Column* find_column(const Table& table, std::string_view name);
const Column& require_column(const Table& table, std::string_view name, std::string_view purpose);

}  // namespace spinet
