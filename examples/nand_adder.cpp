// Adds two numbers with threshold units alone. One unit is a NAND gate, and nine of those are a full adder.
// Usage: nand_adder A B

#include <spinet/threshold_network.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

using spinet::ThresholdUnit;

/// A unit that reads `width` inputs, and is off only where inputs `a` and `b` are both on.
ThresholdUnit nand(std::size_t width, std::size_t a, std::size_t b) {
  ThresholdUnit unit{.weights = std::vector<double>(width), .bias = 3};
  unit.weights[a] = unit.weights[b] = -2;
  return unit;
}

/// Hands input `a` on to the next layer.
ThresholdUnit wire(std::size_t width, std::size_t a) {
  ThresholdUnit unit{.weights = std::vector<double>(width)};
  unit.weights[a] = 1;
  return unit;
}

/// From the bits a, b and carry to their sum and the next carry.
spinet::ThresholdNetwork full_adder() {
  return spinet::ThresholdNetwork({
      {wire(3, 0), wire(3, 1), wire(3, 2), nand(3, 0, 1)},     // a, b, c, n = nand(a, b)
      {nand(4, 0, 3), nand(4, 1, 3), wire(4, 2), wire(4, 3)},  // the halves of a xor b, c, n
      {nand(4, 0, 1), wire(4, 2), wire(4, 3)},                 // x = a xor b, c, n
      {wire(3, 0), wire(3, 1), wire(3, 2), nand(3, 0, 1)},     // x, c, n, m = nand(x, c)
      {nand(4, 0, 3), nand(4, 1, 3), nand(4, 2, 3)},           // the halves of x xor c, the carry
      {nand(3, 0, 1), wire(3, 2)},                             // the sum, the carry
  });
}

}  // namespace

int main(int argc, char** argv) {
  unsigned long long a = argc > 2 ? std::strtoull(argv[1], nullptr, 10) : 19;
  unsigned long long b = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 23;
  std::printf("%llu + %llu = ", a, b);

  const spinet::ThresholdNetwork adder = full_adder();
  unsigned long long sum = 0;
  double carry = 0;
  for (int place = 0; place < 64; ++place, a /= 2, b /= 2) {
    const auto bits = adder.run(std::array{static_cast<double>(a % 2), static_cast<double>(b % 2), carry});
    sum |= static_cast<unsigned long long>(bits[0]) << place;
    carry = bits[1];
  }
  std::printf("%llu\n", sum);
}
