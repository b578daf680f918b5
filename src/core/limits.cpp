#include "core/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "core/errors.h"

namespace spinet {

void check_repeats(std::string_view option, std::optional<std::size_t> count) {
  constexpr std::size_t kMostRepeats = 1'000'000'000;
  if (count > kMostRepeats) refuse("--{} must be at most {}, not {}", option, kMostRepeats, *count);
}

void require_memory(double bytes, std::string_view what, std::string_view remedy) {
  constexpr double kAlwaysFits = 1 << 24;
  if (bytes < kAlwaysFits) return;
  double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0) memory = std::min(memory, static_cast<double>(cap.rlim_cur));
  if (bytes > memory) {
    refuse("{} needs {:.1f} GB or more, and there are {:.1f} GB of memory; {}", what, bytes / 1e9, memory / 1e9,
           remedy);
  }
}

}  // namespace spinet
