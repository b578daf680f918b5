#include "formats/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "core/errors.h"

namespace spinet {

void check_memory(double bytes, std::string_view source) {
  constexpr double kAlwaysFits = 1 << 24;
  if (bytes < kAlwaysFits) return;
  double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0) memory = std::min(memory, static_cast<double>(cap.rlim_cur));
  if (bytes > memory) {
    refuse("{}: its data needs {:.1f} GB or more, and there are {:.1f} GB of memory; read a part with --rows", source,
           bytes / 1e9, memory / 1e9);
  }
}

}  // namespace spinet
