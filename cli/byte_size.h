#pragma once

#include <cstddef>
#include <string_view>

namespace spinet::cli {

/// The bytes that "500M", "1.5GB" or "512MiB" stands for, in any letter case. M and MB are powers of 1000, MiB of 1024.
std::size_t parse_byte_size(std::string_view text);

}  // namespace spinet::cli
