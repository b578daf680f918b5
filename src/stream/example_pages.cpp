#include "stream/example_pages.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/archive.h"
#include "core/threads.h"

// A page holds its size; the parts, dense inputs, classes, values and weights, each row after row; and then the sparse
// rows' lengths, indices and values. Values that are all 1, as those of categories are, are left out.
namespace spinet {
namespace {

template <class T>
void write_rows(MatrixView<const T> view, RowList rows, std::string& page) {
  const size_t width = view.cols * sizeof(T);
  if (width == 0 || view.rows == 0) return;
  size_t end = page.size();
  page.resize(end + rows.size() * width);
  for (const size_t row : rows) std::memcpy(&page[std::exchange(end, end + width)], view.row(row), width);
}

template <class T>
void write_rows(std::span<const T> column, RowList rows, std::string& page) {
  write_rows(MatrixView<const T>{column.data(), column.size(), 1}, rows, page);
}

}  // namespace

std::string write_page(const Examples& compact, std::span<const Part> parts, RowList rows) {
  const SparseView& in = compact.features.sparse;
  std::vector<std::uint32_t> lengths;
  std::vector<std::uint32_t> indices;
  std::vector<float> values;
  for (const size_t row : in.cols > 0 ? rows : RowList()) {
    lengths.push_back(static_cast<std::uint32_t>(in.offsets[row + 1] - in.offsets[row]));
    indices.insert(indices.end(), in.indices + in.offsets[row], in.indices + in.offsets[row + 1]);
    values.insert(values.end(), in.values + in.offsets[row], in.values + in.offsets[row + 1]);
  }
  if (std::ranges::all_of(values, [](float value) { return value == 1; })) values.clear();

  Archive archive;
  archive(PageSize{static_cast<std::uint32_t>(rows.size()), static_cast<std::uint32_t>(indices.size())});
  std::string& page = archive.bytes();
  write_rows(parts, rows, page);
  std::visit([&](const auto& view) { write_rows(view, rows, page); }, compact.features.dense);
  write_rows(compact.answers.classes, rows, page);
  write_rows(compact.answers.values, rows, page);
  write_rows(compact.answers.weights, rows, page);
  archive(std::span(lengths), std::span(indices), !values.empty(), std::span(values));
  return std::move(page);
}

PageSize size_of_page(std::string_view page) {
  PageSize size;
  unpack(page, size);
  return size;
}

std::vector<Part> parts_of_page(std::string_view page) {
  std::vector<Part> parts(size_of_page(page).rows);
  unpack(page.substr(sizeof(PageSize)), std::span(parts));
  return parts;
}

void ExampleWindow::read_page(std::string_view page, PageSize start) {
  Archive archive(page);
  PageSize size;
  archive(size);
  const auto read_rows = [&](auto& buffer, size_t cols) {
    if (!buffer.empty()) archive(std::span(buffer).subspan(start.rows * cols, size.rows * cols));
  };
  read_rows(parts_, 1);
  read_rows(store_.dense, like_.features.dense_cols());
  read_rows(pixels_, like_.features.dense_cols());
  read_rows(classes_, 1);
  read_rows(values_, like_.answers.values.cols);
  read_rows(weights_, 1);
  if (like_.features.sparse.cols == 0) return;

  SparseMatrix& sparse = store_.sparse;
  for (size_t row = start.rows, end = start.entries; row < start.rows + size.rows; ++row) {
    std::uint32_t length = 0;
    archive(length);
    end += length;
    sparse.offsets[row + 1] = end;
  }
  bool has_values = false;
  archive(std::span(sparse.indices).subspan(start.entries, size.entries), has_values);
  const std::span<float> values = std::span(sparse.values).subspan(start.entries, size.entries);
  if (has_values) {
    archive(std::span(values));
  } else {
    std::ranges::fill(values, 1.0F);
  }
}

void ExampleWindow::fill(std::span<const PageSize> sizes, FunctionRef<std::string_view(size_t, std::string&)> page) {
  constexpr size_t kPagesTogether = 16;
  std::vector<PageSize> starts(1);
  for (const PageSize size : sizes)
    starts.push_back({starts.back().rows + size.rows, starts.back().entries + size.entries});
  const size_t rows = starts.back().rows;
  const size_t cols = like_.features.dense_cols();
  const Answers& answers = like_.answers;
  const bool has_pixels = std::holds_alternative<MatrixView<const std::uint8_t>>(like_.features.dense);
  grow(pixels_, has_pixels ? rows * cols : 0);
  grow(store_.dense, has_pixels ? 0 : rows * cols);
  grow(classes_, answers.is_classification() ? rows : 0);
  grow(values_, rows * answers.values.cols);
  grow(weights_, answers.weights.empty() ? 0 : rows);
  grow(parts_, rows);
  grow(store_.sparse.offsets, like_.features.sparse.cols > 0 ? rows + 1 : 1);
  grow(store_.sparse.indices, starts.back().entries);
  grow(store_.sparse.values, starts.back().entries);

  parallel_blocks(sizes.size(), kPagesTogether, [&](size_t first, size_t count) {
    std::string buffer;
    for (size_t i = first; i < first + count; ++i) read_page(page(i, buffer), starts[i]);
  });

  Features features = like_.features;
  features.rows = rows;
  features.dense = MatrixView<const float>{store_.dense.data(), rows, cols};
  if (has_pixels) features.dense = MatrixView<const std::uint8_t>{pixels_.data(), rows, cols};
  const SparseMatrix& sparse = store_.sparse;
  features.sparse = {sparse.offsets.data(), sparse.indices.data(), sparse.values.data(),
                     features.sparse.cols > 0 ? rows : 0, features.sparse.cols};
  examples_ = {encoder_.expand(features, store_),
               {.outputs = answers.outputs,
                .classes = classes_,
                .values = {values_.data(), rows, answers.values.cols},
                .units = answers.units,
                .weights = weights_}};
}

}  // namespace spinet
