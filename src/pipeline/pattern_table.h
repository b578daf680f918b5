#pragma once

#include <string>
#include <vector>

#include "data/schema.h"
#include "models/hopfield/patterns.h"

// A table as a Hopfield memory sees it: pixels, and perhaps a label for each row.
namespace spinet {

/// Every column is a pixel, but for the label and those that are ignored.
Schema infer_pattern_schema(const Table& table, const ColumnOptions& options, const Run& run);

/// The pixels of any table with the schema's columns, or with as many pixels. The result may borrow from the table.
hopfield::Patterns bind_patterns(const Schema& schema, const Table& table, const Run& run);

/// Refuses patterns with an unknown pixel. `purpose` ends the sentence "only whole patterns can be".
void require_whole(const hopfield::Patterns& patterns, const Schema& schema, const Table& table,
                   std::string_view purpose);

/// A label for each row, or none if the table has no column of them. An empty cell gives an empty label.
std::vector<std::string> bind_pattern_labels(const Schema& schema, const Table& table);

/// Which way `bind_patterns` reads pictures of this format.
bool on_is_black(const Schema& schema, FileFormat probes);

}  // namespace spinet
