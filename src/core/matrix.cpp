#include "core/matrix.h"

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

#include "core/huge_pages.h"

namespace spinet {

namespace {

constexpr size_t kHugePage = size_t{2} << 20;

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

void* allocate_aligned(size_t bytes) {
  constexpr size_t kCacheLine = 64;
  const size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
  prefer_huge_pages(memory, bytes);
  return memory;
}

void free_aligned(void* memory) noexcept { std::free(memory); }

}  // namespace spinet
