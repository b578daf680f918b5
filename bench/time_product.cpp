// Times the matrix product on one thread beside OpenBLAS, and the processor's peak, in GFLOP/s.
#include <cblas.h>
#include <fmt/format.h>

#include <array>

#include "kernels/dense.h"
#include "kernels/peak.h"
#include "timing.h"

int main() {
  using namespace spinet;
  openblas_set_num_threads(1);
  double operations = 0;
  const double seconds = bench::best_seconds(
      1, [&](size_t /*call*/) { operations = kernels::run_at_peak(2'000'000); }, 20);
  fmt::print(R"({{"peak": {}, "openblas_core": "{}", "products": [)", operations / seconds / 1e9,
             openblas_get_corename());

  constexpr std::array<std::array<int, 3>, 5> kShapes{
      {{32, 64, 64}, {19, 47, 31}, {128, 784, 128}, {256, 256, 256}, {256, 1024, 1024}}};
  for (const auto& shape : kShapes) {
    const int m = shape[0];
    const int k = shape[1];
    const int n = shape[2];
    const Matrix<float> a = padded_matrix(m, k);
    const Matrix<float> b = padded_matrix(k, n);
    Matrix<float> c = padded_matrix(m, n);
    const kernels::PackedMatrix packed(b.view());
    const double giga = 2e-9 * m * k * n;
    const auto calls = static_cast<size_t>(2 / giga) + 1;
    const double ours =
        bench::best_seconds(calls, [&](size_t /*call*/) { kernels::forward(a.view(), packed, {}, c.view()); });
    const double peer = bench::best_seconds(calls, [&](size_t /*call*/) {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.row(0), a.view().stride, b.row(0),
                  b.view().stride, 0, c.row(0), c.view().stride);
    });
    fmt::print(R"({}{{"shape": "{}x{}x{}", "spinet": {}, "openblas": {}}})", &shape == kShapes.data() ? "" : ",", m, k,
               n, giga / ours, giga / peer);
  }
  fmt::print("]}}\n");
}
