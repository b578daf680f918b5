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

}  // namespace spinet::cli
