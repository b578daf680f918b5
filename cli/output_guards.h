#pragma once

#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

// `-o` replaces an older result, but never what the user would miss.
namespace spinet::cli {

/// Refuses an output path that names one of the inputs, or an image in a folder of them. Empty names are passed over.
void refuse_overwriting(const std::string& output, std::initializer_list<std::string_view> inputs);

/// `-o part-*.csv`, with the output's name forgotten, makes the first data file the output. These refuse to write a
/// model over a file that is named like the data, and answers over one that starts like the data or is a model.
void refuse_model_over_data(const std::string& output, std::span<const std::filesystem::path> data);
void refuse_answers_over_data(const std::string& output, std::span<const std::filesystem::path> data);

/// Refuses the name of a picture that is no PNG, where CSV would be written under it.
void refuse_other_pictures(const std::string& output);

/// Such as ".png", in lower case.
std::string extension_of(const std::filesystem::path& path);

}  // namespace spinet::cli
