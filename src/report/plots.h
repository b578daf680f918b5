#pragma once

#include <optional>

#include "report/page.h"

// Charts as inline SVG. The page's style colours them.
namespace spinet::report {

struct Point {
  double x = 0;
  double y = 0;
};

enum class Mark { line, dots, line_and_dots, bars };

struct Series {
  std::string name;  ///< Empty: not in the legend.
  std::vector<Point> points;
  Mark mark = Mark::line;
};

struct Axis {
  std::string name;
  bool percent = false;
  bool logarithmic = false;
  bool whole = false;  ///< Ticks at whole numbers only.
};

/// A dashed line to compare with.
struct Guide {
  enum class Kind { diagonal, horizontal, vertical };

  Kind kind = Kind::diagonal;
  double at = 0;
};

inline constexpr std::size_t kMostSeries = 6;

/// Points that are not finite are left out.
Html plot(const Axis& x, const Axis& y, std::vector<Series> series, std::optional<Guide> guide = {});

Html histogram(const std::string& name, const std::string& counted, std::span<const double> values);

struct Bar {
  std::string name;
  double value = 0;
};

Html bar_chart(std::span<const Bar> bars, std::string_view about);

struct HeatCell {
  double shade = 0;  ///< From -1 to 1; the sign chooses the colour.
  std::string text;
};

/// A square of cells, row after row. Their text is written where it fits, and is always a tooltip.
Html heat_map(std::span<const std::string> names, std::span<const HeatCell> cells, std::string_view about,
              bool with_text);

}  // namespace spinet::report
