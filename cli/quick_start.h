#pragma once

namespace spinet::cli {

/// Puts the start of the heap on huge pages, and keeps freed blocks for reuse. Faulting in small pages took a third of
/// the time of predicting one row. It adds some 10 MB to the peak of a large job, so only `predict` asks for it.
void prepare_heap();

}  // namespace spinet::cli
