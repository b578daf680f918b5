#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "console.h"
#include "spinet/recall.h"

namespace spinet::cli {

/// What a PNG file shows of each probe.
enum class Picture { result, pair };
constexpr auto names_of(Picture /*tag*/) { return std::to_array<std::string_view>({"result", "pair"}); }

/// What `spinet recall` was asked, for the function that serves the model's kind.
struct RecallRequest {
  const Model& model;
  std::span<const Table> probes;  ///< One or more, in order.
  const RecallOptions& options;
  std::string output;                ///< "-" is standard output.
  std::optional<std::size_t> width;  ///< Of a picture, in pixels.
  std::optional<Picture> picture;

  std::size_t rows() const;
};

/// The run for the probes from row `first` on. Its own seed keeps two files from getting the same noise.
Run run_from_row(std::size_t first, Run run);

void recall_patterns(const RecallRequest& request, Console& console);
void recall_cells(const RecallRequest& request, Console& console);

/// How full a Hopfield memory is, and which patterns are not stable or easily confused.
std::string memory_text(const Model& model, const Run& run);
Json memory_json(const Model& model, const Run& run);

}  // namespace spinet::cli
