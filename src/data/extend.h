#pragma once

#include "data/schema.h"
#include "data/target.h"

// For a model that can take in values which its earlier rows lacked.
namespace spinet {

/// Appends the new categories and words of `rows` to their columns, within the options' bounds. Kinds stay as they are.
Schema extend_schema(Schema schema, const Table& table, std::span<const std::uint32_t> rows,
                     const ColumnOptions& options, std::span<const ColumnSurvey> surveys);

/// Adds the table's new labels, each in its sorted place.
TargetSpec extend_target(TargetSpec target, const Table& table);

}  // namespace spinet
