#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace spinet {
struct Option;
}

namespace spinet::cli {

struct Usage;

/// Sets the options that the command line gives and returns the index of its subcommand, or nothing where it asked
/// for help or the version, which has then been printed. Throws InputError for bad usage.
std::optional<std::size_t> parse_command_line(int argc, char** argv, const std::vector<Usage>& usages,
                                              const std::string& version);

}  // namespace spinet::cli
