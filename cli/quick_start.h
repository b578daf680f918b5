#pragma once

namespace spinet::cli {

/// Puts the start of the heap on huge pages, and keeps freed blocks for reuse. Faulting in small pages took a third of
/// the time of predicting one row. A library must leave such choices to its program, so only the command makes it.
void prepare_heap();

}  // namespace spinet::cli
