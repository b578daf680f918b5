#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "formats/input_stream.h"
#include "formats/table_source.h"

// One function for each format. A test of the content takes the file's first bytes. A source borrows its arguments.
namespace spinet {

std::unique_ptr<TableSource> open_csv(InputStream& input, Reading& reading);

bool looks_like_libsvm(std::string_view head);
std::unique_ptr<TableSource> open_libsvm(InputStream& input, Reading& reading);
/// Whether index 0 stands in the rows that `options` asks for. Reads the regular files among `paths`.
bool holds_index_zero(std::span<const std::filesystem::path> paths, const ReadOptions& options, const Run& run);

bool looks_like_arff(std::string_view head);
std::unique_ptr<TableSource> open_arff(InputStream& input, Reading& reading);

bool looks_like_grid(std::string_view head);
Table read_grids(InputStream& input, const ReadOptions& options, const Run& run);

bool looks_like_pbm(std::string_view head);
Table read_pbm(InputStream& input, const ReadOptions& options, const Run& run);
/// The images of a PBM file as bits. Black is on.
Block read_bitmaps(InputStream& input, std::size_t most_images, const Run& run);

/// A PNG file, or a folder of PNG and PBM files whose subfolders, if any, are the labels.
std::unique_ptr<TableSource> open_images(const std::filesystem::path& path, Reading& reading);

}  // namespace spinet
