#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spinet/matrix.h"
#include "spinet/results.h"

namespace spinet::report {

/// Markup. A plain string is always text, and is escaped on its way into this.
struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

/// Safe in an element and in a quoted attribute. Past `most` characters it ends in an ellipsis.
std::string escaped(std::string_view text, std::size_t most = 300);

/// About four digits.
std::string number_text(double value);
std::string percent_text(double share);

using TextRow = std::vector<std::string>;

/// Cells that are numbers stand to the right. `pictures`, if any, go in front of the rows.
Html table(const TextRow& header, std::span<const TextRow> rows, std::span<const Html> pictures = {});
Html table(const Listing& listing, std::size_t most_rows);

/// Rows of shades from 0 to 1 as a sheet of tiles; see png_sheet.
Html picture(MatrixView<const float> images, std::span<const std::size_t> shape, std::size_t columns,
             std::string_view about);
bool is_picture(std::span<const std::size_t> shape);

class Page {
 public:
  enum class Width { half, full };

  Page(std::string title, std::string subtitle) : title_(std::move(title)), subtitle_(std::move(subtitle)) {}

  /// A headline figure.
  void tile(std::string_view name, std::string_view value);
  void tiles(const Figures& figures);
  /// A sentence under the tiles.
  void remark(std::string_view text);
  /// `note` says how to read it.
  void card(std::string_view title, std::string_view note, const Html& body, Width width = Width::half);

  std::string html() const;

 private:
  std::string title_;
  std::string subtitle_;
  std::string tiles_;
  std::string remarks_;
  std::string cards_;
};

}  // namespace spinet::report
