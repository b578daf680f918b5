#pragma once

#include "pipeline/pipeline.h"
#include "spinet/table_reader.h"

namespace spinet {

/// How many rows to answer at once, so that answers which take `row_bytes` each stay a small part of `memory`.
size_t rows_at_once(size_t row_bytes, size_t memory);

/// Calls `work` with each batch, and reports progress once the job has gone on for a while.
void for_each_batch(TableReader& rows, const Run& run, BatchWork work);

}  // namespace spinet
