#pragma once

#include <cstdint>

namespace spinet {

/// Treats denormal numbers as zero on this thread while it lives. Decaying moments otherwise slow a step many times.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(mode()) {
    if (changes_mode()) set_mode(saved_ | kFlushBits);
  }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() {
    if (changes_mode()) set_mode(saved_);
  }

 private:
#if defined(__x86_64__)
  using Mode = std::uint32_t;
  static constexpr Mode kFlushBits = 0x8040;  // MXCSR: flush to zero, denormals are zero
  static Mode mode() { return __builtin_ia32_stmxcsr(); }
  static void set_mode(Mode bits) { __builtin_ia32_ldmxcsr(bits); }
#elif defined(__aarch64__)
  using Mode = std::uint64_t;
  static constexpr Mode kFlushBits = 1 << 24;  // FPCR.FZ
  static Mode mode() {
    Mode bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(Mode bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
  using Mode = int;
  static constexpr Mode kFlushBits = 0;
  static Mode mode() { return 0; }
  static void set_mode(Mode /*bits*/) {}
#endif

  bool changes_mode() const { return (saved_ & kFlushBits) != kFlushBits; }

  Mode saved_;
};

}  // namespace spinet
