#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spinet/columns.h"
#include "spinet/table.h"

namespace spinet {

inline constexpr std::string_view kAskForDateOrder = "give --date-order dmy or --date-order mdy";

/// Days since 1970, with the time of day as the fraction and in UTC where the text gives an offset.
/// Reads 2024-03-31, 31/03/2024, 3/31/24, 31 Mar 2024, March 31st, 2024, 2024-03 and 20240331, with optional times.
/// `order` matters only where the spelling leaves it open; without one, such a text is no date.
std::optional<double> parse_date(std::string_view text, std::optional<DateOrder> order);

/// The day as 2024-03-31.
std::string spell_date(double days);

/// Whether the text is a date in some order.
bool could_be_date(std::string_view text);

/// The order that fits most of a text column's dates, or none where no date needs one.
/// Refuses a column that fits two orders equally well, with `remedy` as the message's end.
std::optional<DateOrder> settle_date_order(const Table& table, const Column& column, std::string_view remedy);

}  // namespace spinet
