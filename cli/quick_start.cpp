// What a short command would otherwise spend most of its time on.

#include "quick_start.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#ifdef __ELF__
namespace hwy::platform {

// Highway 1.0's shared library measures its benchmarking timer when it is loaded. That takes 2 to 4 ms, more than all
// the rest of a small command, and spinet never uses that timer. The loader prefers this definition to the library's.
[[gnu::weak, gnu::visibility("default")]] std::uint64_t TimerResolution() {  // NOLINT: Highway's name
  return 1;
}

}  // namespace hwy::platform
#endif

namespace spinet::cli {

void prepare_heap() {
#ifdef __GLIBC__
  constexpr int kHeapBytes = 32 << 20;  // glibc's own thresholds rise to these as large blocks are freed
  mallopt(M_MMAP_THRESHOLD, kHeapBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kHeapBytes);
  char* const start = static_cast<char*>(sbrk(0));
  void* volatile room = std::malloc(kHeapBytes - 4096);  // grows the heap, and touches nothing
  std::free(room);
  madvise(start, static_cast<char*>(sbrk(0)) - start, MADV_HUGEPAGE);
#endif
}

}  // namespace spinet::cli
