#include "data/narrow.h"

#include <algorithm>
#include <utility>

#include "core/matrix.h"
#include "core/threads.h"

namespace spinet {

void narrow(MatrixView<const double> from, MatrixView<float> to) {
  constexpr size_t kCellsWorthATask = 1 << 20;
  constexpr size_t kLeastRows = 512;  // a prediction's own share of rows stays on its thread, whose scratch it fills
  parallel_blocks(from.rows, std::max(kLeastRows, kCellsWorthATask / (from.cols + 1)), [&](size_t first, size_t count) {
    for (size_t row = first; row < first + count; ++row) std::copy_n(from.row(row), from.cols, to.row(row));
  });
}

Block narrowed(const Block& block) {
  const auto* doubles = std::get_if<MatrixView<const double>>(&block.values);
  if (doubles == nullptr) return block;
  const auto floats = std::make_shared<Matrix<float>>(doubles->rows, doubles->cols);
  narrow(*doubles, floats->view());
  return {.values = std::as_const(*floats).view(), .shape = block.shape, .owner = floats};
}

}  // namespace spinet
