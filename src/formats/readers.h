#pragma once

#include <filesystem>
#include <string_view>

#include "formats/input_stream.h"
#include "spinet/read.h"

// One function for each format. A test of the content takes the file's first bytes.
namespace spinet {

Table read_csv(InputStream& input, const ReadOptions& options, const Run& run);

bool looks_like_libsvm(std::string_view head);
Table read_libsvm(InputStream& input, const ReadOptions& options, const Run& run);

bool looks_like_arff(std::string_view head);
Table read_arff(InputStream& input, const ReadOptions& options, const Run& run);

bool looks_like_grid(std::string_view head);
Table read_grids(InputStream& input, const ReadOptions& options, const Run& run);

bool looks_like_pbm(std::string_view head);
Table read_pbm(InputStream& input, const ReadOptions& options, const Run& run);
/// The images of a PBM file as bits. Black is on.
Block read_bitmaps(InputStream& input, std::size_t most_images, const Run& run);

/// A PNG file, or a folder of PNG and PBM files whose subfolders, if any, are the labels.
Table read_images(const std::filesystem::path& path, const ReadOptions& options, const Run& run);

}  // namespace spinet
