#include "model_memory.h"

#include <fmt/format.h>

#include "spinet/error.h"

namespace spinet::cli {

Run leave_room_for_model(const std::filesystem::path& model, Run run) {
  constexpr std::size_t kCopies =
      4;  // while it loads: at most: the file, naive Bayes's sums, and two tables made of them
  constexpr std::size_t kMegabyte = 1'000'000;
  constexpr std::size_t kLeast = 32 * kMegabyte;
  constexpr std::size_t kSpare = 8 * kMegabyte;  // of those, for a small model
  std::error_code unknown;
  const std::size_t bytes = kCopies * std::filesystem::file_size(model, unknown);
  if (run.memory == 0 || unknown || bytes <= kSpare) return run;
  const std::size_t taken = bytes - kSpare;
  if (run.memory < kLeast + taken) {
    throw InputError(fmt::format("--memory is too little to load {} and work in; give {}M or more", model.string(),
                                 (kLeast + taken + kMegabyte - 1) / kMegabyte));
  }
  run.memory -= taken;
  return run;
}

}  // namespace spinet::cli
