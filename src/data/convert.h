#pragma once

#include <optional>
#include <string_view>

#include "data/frame.h"
#include "spinet/columns.h"

namespace spinet {

/// What becomes of a cell that is neither a value of the wanted kind nor a mark for a missing one.
enum class Strays { refuse, missing };

/// A column as numbers. Each function borrows them where it can; NaN is missing.
struct Converted {
  std::span<const double> numbers;
  std::shared_ptr<const void> owner;
  size_t strays = 0;                    ///< Cells that became missing though they hold something.
  size_t first_stray = 0;               ///< The row of the first.
  std::optional<DateOrder> date_order;  ///< That dates were read in, if any needed one.
};

/// Infinities count as strays, and are never refused.
Converted to_numbers(const Table& table, const Column& column, Strays strays);

/// 0 or 1. Any other value is missing, as an unseen category would be.
Converted to_booleans(const Column& column);

/// For a column that held only the numbers 0 and 1 in training: any number, or a word such as "yes".
Converted to_bits_or_numbers(const Table& table, const Column& column);

/// Days since 1970. Without `order`, the column must settle its own.
Converted to_dates(const Table& table, const Column& column, std::optional<DateOrder> order, Strays strays);

/// A cell's text, for messages.
std::string cell_text(const Column& column, size_t row);

/// The sign of a column's first amount that has one; else empty.
std::string_view currency_of(const Table& table, const Column& column);

/// Refuses a column with an amount whose sign is not the `trained` one. A bare number passes.
void require_currency(const Table& table, const Column& column, std::string_view trained);

/// Refuses a text column whose numbers bear different currency signs.
void refuse_mixed_currencies(const Table& table, const Column& column, std::string_view remedy);

}  // namespace spinet
