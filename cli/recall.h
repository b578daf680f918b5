#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "console.h"
#include "spinet/recall.h"

namespace spinet::cli {

/// What `spinet recall` was asked, for the function that serves the model's kind.
struct RecallRequest {
  const Model& model;
  const Table& probes;
  const RecallOptions& options;
  std::string output;                ///< "-" is standard output.
  std::optional<std::size_t> width;  ///< Of a picture, in pixels.
};

void recall_patterns(const RecallRequest& request, Console& console);
void recall_cells(const RecallRequest& request, Console& console);

/// How full a Hopfield memory is, and which patterns are not stable or easily confused.
std::string memory_text(const Model& model, const Run& run);
Json memory_json(const Model& model, const Run& run);

}  // namespace spinet::cli
