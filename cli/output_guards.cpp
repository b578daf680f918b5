#include "output_guards.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "spinet/error.h"
#include "spinet/model.h"

namespace spinet::cli {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code absent;
  return path != "-" && fs::is_regular_file(path, absent);
}

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, extension_of(path)) > 0;
}

bool is_image_in(const fs::path& folder, const fs::path& file) {
  std::error_code absent;
  if (!fs::is_directory(folder, absent) || !has_extension(file, {".png", ".pbm"})) return false;
  return *fs::relative(file, folder).begin() != "..";
}

bool is_model(const fs::path& path) {
  try {
    Model::load(path);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::string first_line(const fs::path& path) {
  std::string line(4096, '\0');
  std::ifstream(path).getline(line.data(), std::ssize(line));
  return line.substr(0, line.find('\0'));
}

[[noreturn]] void refuse_as_data(const std::string& output, const fs::path& like) {
  throw InputError(
      fmt::format("the output {} looks like data, as {} is. Put a name of its own after -o, or delete it first", output,
                  like.string()));
}

}  // namespace

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension;
}

void refuse_overwriting(const std::string& output, std::initializer_list<std::string_view> inputs) {
  if (!is_file(output)) return;
  for (const std::string_view input : inputs) {
    std::error_code absent;
    if (fs::equivalent(output, input == "-" ? "/dev/stdin" : input, absent) || is_image_in(input, output)) {
      throw InputError(fmt::format("the output {} is also an input; choose another name", output));
    }
  }
}

void refuse_model_over_data(const std::string& output, std::span<const fs::path> data) {
  const auto like = std::ranges::find(data, extension_of(output), extension_of);
  if (like == data.end() || !is_file(output) || is_model(output)) return;
  if (like->has_extension() || (is_file(*like) && fs::file_size(output) > 0)) refuse_as_data(output, *like);
}

void refuse_answers_over_data(const std::string& output, std::span<const fs::path> data) {
  if (!is_file(output)) return;
  if (is_model(output)) throw InputError(fmt::format("the output {} is a model; choose another name", output));
  const std::string start = first_line(output);
  for (const fs::path& path : data) {
    if (!start.empty() && is_file(path) && first_line(path) == start) refuse_as_data(output, path);
  }
}

void refuse_other_pictures(const std::string& output) {
  if (!has_extension(output, {".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".pbm", ".svg"})) return;
  throw InputError(fmt::format("pictures are written as PNG; call {} by a name that ends in .png", output));
}

}  // namespace spinet::cli
