// Highway 1.0's shared library measures its benchmarking timer when it is loaded. That takes 2 to 4 ms, more than all
// the rest of a small command, and spinet never uses that timer. The loader prefers this definition to the library's.

#if defined(__ELF__)
#include <cstdint>

namespace hwy::platform {

[[gnu::weak, gnu::visibility("default")]] std::uint64_t TimerResolution() {  // NOLINT: Highway's name
  return 1;
}

}  // namespace hwy::platform
#endif
