#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "spinet/error.h"
#include "spinet/table.h"

namespace spinet::fuzz {

/// Each takes any bytes as a file. It may be refused; a crash, a hang or another exception is a finding.
void try_table(FileFormat format, std::string_view bytes);
void try_problem(std::string_view bytes);
void try_model(std::string_view bytes);
/// Takes them as changes to a checkpoint, and resumes that.
void try_checkpoint(std::string_view bytes);

/// A changed model file whose checksum is right, so that the change reaches the code behind that check.
std::string mutate_model(std::string_view bytes, std::uint64_t seed);

/// libFuzzer's own changes, which grow `bytes` by at most `room`.
std::string mutate_bytes(std::string bytes, std::size_t room);

/// A regular file in memory. Each call replaces what the last one wrote.
std::filesystem::path as_file(std::string_view bytes);

/// Ends the run with a finding unless `holds`.
void require(bool holds, std::string_view what);

/// Whether `work` ended without a refusal.
template <class Work>
bool accepts(const Work& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace spinet::fuzz
