#include "formats/file_shares.h"

#include <algorithm>
#include <numeric>

#include "core/errors.h"

namespace spinet {
namespace {

std::size_t bytes_in_folder(const std::filesystem::path& folder) {
  std::size_t bytes = 0;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code no_file;
    if (const auto size = entry->file_size(no_file); !no_file) bytes += size;
  }
  return bytes;
}

std::optional<std::size_t> bytes_at(const std::filesystem::path& path, bool is_alone) {
  if (path == "-") return std::nullopt;
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) refuse("cannot read {}: {}", path.string(), error.message());
  if (is_directory(status)) return is_alone ? 0 : bytes_in_folder(path);
  return is_regular_file(status) ? std::optional(std::filesystem::file_size(path, error)) : std::nullopt;
}

}  // namespace

// The largest file goes first, each to the part that has least (Graham, 1969).
std::vector<SharedFile> share_of(std::span<const std::filesystem::path> paths, std::size_t part, std::size_t parts) {
  std::vector<SharedFile> files;
  for (const std::filesystem::path& path : paths) files.push_back({path, bytes_at(path, paths.size() == 1)});
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return files[i].bytes.value_or(SIZE_MAX); });
  std::vector<std::size_t> loads(parts);
  std::vector<bool> is_own(files.size());
  for (const std::size_t i : order) {
    const auto taker = files[i].bytes ? std::ranges::min_element(loads) : loads.begin();
    *taker += files[i].bytes.value_or(0) + 1;
    is_own[i] = taker == loads.begin() + static_cast<std::ptrdiff_t>(part);
  }
  std::vector<SharedFile> own;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (is_own[i]) own.push_back(std::move(files[i]));
  }
  return own;
}

}  // namespace spinet
