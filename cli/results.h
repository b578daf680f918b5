#pragma once

#include <span>
#include <string>

#include "console.h"
#include "spinet/export.h"
#include "spinet/model.h"

// The library's results as text for people and as JSON.
namespace spinet::cli {

std::string columns_text(std::span<const ColumnSummary> columns);
Json columns_json(std::span<const ColumnSummary> columns);

/// One line for each figure; `prefix` goes before its name.
std::string figures_text(const Figures& figures, std::string_view prefix = "");

/// Each listing as a table of its first rows.
std::string listings_text(std::span<const Listing> listings);
/// Sets a key for each listing, to an array with an object for each row.
void add_listings(Json& json, std::span<const Listing> listings);

std::string evaluation_text(const Evaluation& evaluation);
Json evaluation_json(const Evaluation& evaluation);

/// Such as "12.5 kB".
std::string byte_count_text(std::size_t bytes);
std::string footprint_text(const Footprint& size);
Json footprint_json(const Footprint& size);

/// Sets rows, epochs, history and the like.
void add_history(Json& json, const History& history);

}  // namespace spinet::cli
