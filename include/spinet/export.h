#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/model.h"
#include "spinet/option.h"

// A supervised model with its encoders, in a form that needs no spinet. Other models are refused.
namespace spinet {

enum class ExportFormat { c, onnx };
constexpr auto names_of(ExportFormat /*tag*/) { return std::to_array<std::string_view>({"c", "onnx"}); }

enum class Quantization { none, int8 };
constexpr auto names_of(Quantization /*tag*/) { return std::to_array<std::string_view>({"none", "int8"}); }

struct ExportOptions {
  std::optional<ExportFormat> to;  ///< Unset: by the file's extension.
  std::string name;                ///< The prefix of every C name, or the ONNX graph's name. Unset: the file's stem.
  bool main = false;               ///< C: add a program that answers for the rows of a CSV file.
  std::optional<Quantization> quantize;
};

/// The fields, by name.
std::vector<Option> options_of(ExportOptions& options);

/// The format that `options` name, or else the one that the extension does.
ExportFormat export_format(const std::filesystem::path& path, const ExportOptions& options);

/// Writes the file, whole or not at all, and returns its size.
std::size_t export_model(const Model& model, const std::filesystem::path& path, const ExportOptions& options = {});

/// The model that an int8 export computes, to measure what it loses.
Model quantized(const Model& model);

/// What the exported C needs on a 32-bit microcontroller, in bytes, without the C library's own code.
struct Footprint {
  std::size_t flash = 0;
  std::size_t stack = 0;
};

/// Empty for a model that cannot be exported so.
std::optional<Footprint> c_footprint(const Model& model, Quantization quantize = Quantization::none);

}  // namespace spinet
