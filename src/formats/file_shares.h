#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace spinet {

struct SharedFile {
  std::filesystem::path path;
  std::optional<std::size_t> bytes;  ///< Unset for a pipe.
};

/// The files that fall to one of `parts` readers, in their order. Pipes go to part 0. Refuses a file that is absent.
std::vector<SharedFile> share_of(std::span<const std::filesystem::path> paths, std::size_t part, std::size_t parts);

}  // namespace spinet
