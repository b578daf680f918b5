#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/function_ref.h"
#include "data/encoder.h"
#include "train/examples.h"

namespace spinet {

/// Which held-out part a row belongs to.
using Part = std::uint16_t;
inline constexpr Part kNoPart = UINT16_MAX;

/// A page is some examples in the encoder's compact form, as bytes. It starts with this.
struct PageSize {
  std::uint32_t rows = 0;
  std::uint32_t entries = 0;  ///< Sparse ones.
};

std::string write_page(const Examples& compact, std::span<const Part> parts, RowList rows);
PageSize size_of_page(std::string_view page);
std::vector<Part> parts_of_page(std::string_view page);

/// Pages read back into one table of examples.
class ExampleWindow {
 public:
  /// `like` shows the form of the compact examples; its rows are not read.
  ExampleWindow(const Examples& like, const Encoder& encoder) : examples_(like), like_(like), encoder_(encoder) {}

  /// Replaces the examples. `page(i, buffer)` gives the bytes of the one that has `sizes[i]`, on any thread.
  void fill(std::span<const PageSize> sizes, FunctionRef<std::string_view(size_t, std::string&)> page);

  const Examples& examples() const { return examples_; }
  std::span<const Part> parts() const { return std::span(parts_).first(examples_.features.rows); }

 private:
  void read_page(std::string_view page, PageSize start);

  Examples examples_;
  Examples like_;
  const Encoder& encoder_;
  FeatureStore store_;
  AlignedVector<std::uint8_t> pixels_;
  AlignedVector<std::int32_t> classes_;
  AlignedVector<float> values_;
  AlignedVector<float> weights_;
  AlignedVector<Part> parts_;
};

}  // namespace spinet
