#include <algorithm>

#include "bindings.h"
#include "spinet/error.h"

namespace spinet::python {
namespace {

template <class T>
void set_dense(Table& table, const ArrayOf<T, 2>& array) {
  table.layout.block_cols = array.shape(1);
  table.block = {.values = MatrixView<const T>{array.data(), array.shape(0), array.shape(1)},
                 .owner = std::make_shared<ArrayOf<T, 2>>(array)};
}

/// SciPy lets a caller write any index into a matrix, and the kernels trust them.
void set_sparse(Table& table, const ArrayOf<std::uint64_t>& offsets, const ArrayOf<std::uint32_t>& indices,
                const ArrayOf<float>& values, std::size_t cols) {
  const std::span starts(offsets.data(), offsets.size());
  std::uint32_t largest = 0;
  for (const std::uint32_t index : std::span(indices.data(), indices.size())) largest = std::max(largest, index);
  if (starts.empty() || !std::ranges::is_sorted(starts) || starts.back() > std::min(indices.size(), values.size()) ||
      largest >= cols) {
    throw InputError("the sparse matrix has indices outside its shape");
  }
  std::tuple arrays(offsets, indices, values);
  table.layout.block_cols = cols;
  table.block = {.values = SparseView{offsets.data(), indices.data(), values.data(), starts.size() - 1, cols},
                 .owner = std::make_shared<decltype(arrays)>(arrays)};
}

void add_numbers(Table& table, const std::vector<std::string>& names, const ArrayOf<double, 2>& columns) {
  if (columns.shape(0) != names.size()) throw InputError("each column needs a name");
  const double* cells = columns.data();
  for (const std::string& name : names) {
    table.columns.push_back({.name = name, .numbers = {cells, cells + columns.shape(1)}});
    cells += columns.shape(1);
  }
  table.layout.names.insert(table.layout.names.end(), names.begin(), names.end());
}

void add_text(Table& table, const std::string& name, const ArrayOf<std::int32_t>& codes,
              std::vector<std::string> levels) {
  Column column{.name = name, .codes = {codes.data(), codes.data() + codes.size()}, .levels = std::move(levels)};
  const auto is_level = [&](std::int32_t code) { return code >= Column::kEmpty && code < std::ssize(column.levels); };
  if (!std::ranges::all_of(column.codes, is_level))
    throw InputError("column '" + name + "' has a code without a level");
  table.columns.push_back(std::move(column));
  table.layout.names.push_back(name);
}

/// Each column's cells: an array of numbers, or codes and levels.
nb::dict columns_of(const Table& table) {
  nb::dict columns;
  for (const Column& column : table.columns) {
    columns[nb::cast(column.name)] =
        column.is_numeric() ? to_numpy(column.numbers) : nb::make_tuple(to_numpy(column.codes), column.levels);
  }
  return columns;
}

nb::object block_of(const Table& table) {
  const auto copy = []<class View>(const View& view) -> nb::object {
    if constexpr (requires { view.stride; }) {
      std::vector<float> values;
      values.reserve(view.rows * view.cols);
      for (std::size_t r = 0; r < view.rows; ++r) values.insert(values.end(), view[r].begin(), view[r].end());
      return to_numpy(std::move(values), {view.rows, view.cols});
    } else {
      return nb::none();
    }
  };
  return std::visit(copy, table.block.values);
}

}  // namespace

Block view_of(const Py_buffer& buffer) {
  if (buffer.ndim != 2 || buffer.strides[1] != buffer.itemsize || buffer.strides[0] < 0 ||
      (buffer.strides[0] | reinterpret_cast<std::intptr_t>(buffer.buf)) % buffer.itemsize != 0) {
    return {};
  }
  const auto view = [&]<class T>(T /*tag*/) {
    return Block{MatrixView<const T>{static_cast<const T*>(buffer.buf), static_cast<std::size_t>(buffer.shape[0]),
                                     static_cast<std::size_t>(buffer.shape[1]), buffer.strides[0] / sizeof(T)}};
  };
  const std::string_view format = buffer.format;
  if (format == "f") return view(float{});
  if (format == "d") return view(double{});
  return format == "B" ? view(std::uint8_t{}) : Block{};
}

void bind_table(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def("__init__", [](Table* table, const std::string& source) { new (table) Table{.source = source}; })
      .def("set_dense", set_dense<float>, nb::arg("values").noconvert())
      .def("set_dense", set_dense<double>, nb::arg("values").noconvert())
      .def("set_dense", set_dense<std::uint8_t>, nb::arg("values").noconvert())
      .def("set_sparse", set_sparse)
      .def("add_numbers", add_numbers)
      .def("add_text", add_text)
      .def("number_columns", [](Table& table) { table.layout.header = false; })  // its files have no header
      .def("columns", columns_of)
      .def("block", block_of)
      .def_prop_ro("names", [](const Table& table) { return table.layout.names; })
      .def_prop_ro("rows", &Table::rows);
}

}  // namespace spinet::python
