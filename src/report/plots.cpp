#include "report/plots.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace spinet::report {
namespace {

constexpr double kChartWidth = 400;
constexpr double kChartHeight = 260;
constexpr double kLetterWidth = 7.2;
constexpr std::size_t kMostLinePoints = 600;

Html svg(double height, std::string_view about, const std::string& shapes) {
  return {fmt::format("<svg viewBox=\"0 0 {} {:.0f}\" role=\"img\" aria-label=\"{}\">\n{}</svg>", kChartWidth, height,
                      escaped(about), shapes)};
}

std::string label_at(double x, double y, std::string_view style, std::string_view text, std::size_t most = 60,
                     int turn = 0) {
  const std::string rotation = turn == 0 ? "" : fmt::format(" transform=\"rotate({} {:.1f} {:.1f})\"", turn, x, y);
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" dy=\"4\" class=\"{}\"{}>{}</text>\n", x, y, style, rotation,
                     escaped(text, most));
}

std::string segment(Point from, Point to, std::string_view style) {
  return fmt::format("<path class=\"{}\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>\n", style, from.x, from.y, to.x, to.y);
}

std::string box(Point corner, double width, double height, std::string_view style) {
  return fmt::format("<rect class=\"solid {}\" x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\"/>\n", style,
                     corner.x, corner.y, width, height);
}

/// 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double digit = least / power;
  return power * (digit <= 1 ? 1 : (digit <= 2 ? 2 : (digit <= 5 ? 5 : 10)));
}

/// From values to places along one axis.
class Scale {
 public:
  struct Tick {
    double value;
    std::string text;
  };

  explicit Scale(Axis axis) : axis_(std::move(axis)) {}

  bool shows(double value) const { return std::abs(warped(value)) < 1e300; }
  void include(double value) {
    low_ = std::min(low_, warped(value));
    high_ = std::max(high_, warped(value));
  }
  void include(const Scale& other) {
    low_ = std::min(low_, other.low_);
    high_ = std::max(high_, other.high_);
  }

  void pad() {
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max(std::abs(low_), std::abs(high_));
    const double margin =
        high_ - low_ > std::max(1e-12 * size, 1e-290) ? 0.03 * (high_ - low_) : (size > 1e-290 ? size / 10 : 1);
    low_ -= margin;
    high_ += margin;
  }

  void place(double from, double to) {
    from_ = from;
    to_ = to;
  }
  double operator()(double value) const { return from_ + (warped(value) - low_) / (high_ - low_) * (to_ - from_); }

  std::vector<Tick> ticks(double most) const {
    std::vector<Tick> ticks;
    const double step = std::max(round_step((high_ - low_) / most), axis_.whole || axis_.logarithmic ? 1.0 : 0.0);
    const int decimals =
        std::max(0, -static_cast<int>(std::floor(std::log10(step * (axis_.percent ? 100 : 1)) + 1e-9)));
    const double size = std::max(std::abs(low_), std::abs(high_));
    const auto first = static_cast<long long>(std::ceil(low_ / step));
    for (long long n = first; static_cast<double>(n) * step <= high_; ++n) {
      const double value = static_cast<double>(n) * step;
      if (axis_.logarithmic) {
        ticks.push_back({std::pow(10, value), fmt::format("{:g}", std::pow(10, value))});
      } else if (axis_.percent) {
        ticks.push_back({value, fmt::format("{:.{}f}%", 100 * value, decimals)});
      } else if (decimals > 4 || step >= 1e6) {
        ticks.push_back(
            {value, fmt::format("{:.{}g}", value, 1 + static_cast<int>(std::ceil(std::log10(size / step + 1))))});
      } else {
        ticks.push_back({value, fmt::format("{:.{}f}", value, decimals)});
      }
    }
    return ticks;
  }

 private:
  double warped(double value) const { return axis_.logarithmic ? std::log10(value) : value; }

  Axis axis_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  double from_ = 0;
  double to_ = 1;
};

double bar_width(const Series& series) {
  return series.points.size() > 1 ? series.points[1].x - series.points[0].x : 1;
}

std::string draw_series(const Series& series, const Scale& x, const Scale& y, std::size_t number) {
  const std::string colour = fmt::format("c{}", number % kMostSeries);
  const std::size_t count = series.points.size();
  const std::size_t stride = series.mark == Mark::line ? 1 + count / kMostLinePoints : 1;
  std::string bars;
  std::string line;
  std::string dots;
  for (std::size_t i = 0; i < count; ++i) {
    const Point point = series.points[i];
    if (i % stride != 0 && i + 1 < count) continue;
    const double width = 0.92 * (x(point.x + bar_width(series)) - x(point.x));
    if (series.mark == Mark::bars) bars += box({x(point.x) - width / 2, y(point.y)}, width, y(0) - y(point.y), colour);
    line += fmt::format("{}{:.1f} {:.1f}", i == 0 ? 'M' : 'L', x(point.x), y(point.y));
    dots += fmt::format("M{:.1f} {:.1f}h0", x(point.x), y(point.y));
  }
  if (series.mark == Mark::bars || count == 0) return bars;
  const auto dotted = [&](double size, double opacity) {
    return fmt::format("<path class=\"dots {}\" stroke-width=\"{}\" opacity=\"{}\" d=\"{}\"/>\n", colour, size, opacity,
                       dots);
  };
  if (series.mark == Mark::dots) return dotted(count > 800 ? 2.5 : 4, 0.65);
  return fmt::format("<path class=\"line {}\" d=\"{}\"/>\n", colour, line) +
         (series.mark == Mark::line_and_dots || count == 1 ? dotted(7, 1) : "");
}

Html legend_of(std::span<const Series> series) {
  std::string items;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (series[i].name.empty() || series[i].points.empty()) continue;
    items += fmt::format("<span><i class=c{}></i>{}</span>", i % kMostSeries, escaped(series[i].name, 40));
  }
  return {"<div class=legend>" + items + "</div>"};
}

double room_for(std::size_t letters, std::size_t most) {
  return 10 + kLetterWidth * static_cast<double>(std::min(letters, most + 1));
}

}  // namespace

Html plot(const Axis& x_axis, const Axis& y_axis, std::vector<Series> series, std::optional<Guide> guide) {
  Scale x(x_axis);
  Scale y(y_axis);
  for (Series& one : series) {
    std::erase_if(one.points, [&](Point point) { return !x.shows(point.x) || !y.shows(point.y); });
    const double half = one.mark == Mark::bars ? bar_width(one) / 2 : 0;
    for (const Point point : one.points) {
      x.include(point.x - half);
      x.include(point.x + half);
      y.include(point.y);
    }
    if (one.mark == Mark::bars) y.include(0);
  }
  if (guide && guide->kind == Guide::Kind::diagonal) {
    x.include(y);
    y.include(x);
  } else if (guide) {
    (guide->kind == Guide::Kind::vertical ? x : y).include(guide->at);
  }
  x.pad();
  y.pad();

  const auto longest = [](const std::vector<Scale::Tick>& ticks) {
    std::size_t letters = 1;
    for (const Scale::Tick& tick : ticks) letters = std::max(letters, tick.text.size());
    return letters;
  };
  const Point origin{18 + room_for(longest(y.ticks(6)), 14), kChartHeight - 40};
  const Point far{kChartWidth - 22, 8};
  x.place(origin.x, far.x);
  y.place(origin.y, far.y);
  std::string shapes;
  for (const Scale::Tick& tick : y.ticks(6)) {
    shapes += segment({origin.x, y(tick.value)}, {far.x, y(tick.value)}, "grid") +
              label_at(origin.x - 6, y(tick.value), "end", tick.text);
  }
  for (const Scale::Tick& tick : x.ticks(std::min(7.0, (far.x - origin.x) / room_for(longest(x.ticks(7)), 20)))) {
    shapes += segment({x(tick.value), origin.y}, {x(tick.value), far.y}, "grid") +
              label_at(x(tick.value), origin.y + 11, "mid", tick.text);
  }
  shapes += label_at((origin.x + far.x) / 2, kChartHeight - 9, "mid", x_axis.name, 44);
  shapes += label_at(8, (origin.y + far.y) / 2, "mid", y_axis.name, 30, -90);
  if (guide && guide->kind == Guide::Kind::diagonal) shapes += segment(origin, far, "guide");
  if (guide && guide->kind == Guide::Kind::vertical)
    shapes += segment({x(guide->at), origin.y}, {x(guide->at), far.y}, "guide");
  if (guide && guide->kind == Guide::Kind::horizontal)
    shapes += segment({origin.x, y(guide->at)}, {far.x, y(guide->at)}, "guide");
  for (std::size_t i = 0; i < series.size(); ++i) shapes += draw_series(series[i], x, y, i);
  Html result = svg(kChartHeight, y_axis.name + " against " + x_axis.name, shapes);
  return result += legend_of(series);
}

Html histogram(const std::string& name, const std::string& counted, std::span<const double> values) {
  constexpr double kMostBins = 40;
  std::vector<double> finite(values.begin(), values.end());
  std::erase_if(finite, [](double value) { return !(std::abs(value) < 1e300); });
  Series bars{.mark = Mark::bars};
  if (finite.empty()) return {};
  const auto [low, high] = std::ranges::minmax(finite);
  const bool whole = std::ranges::all_of(finite, [](double value) { return value == std::floor(value); });
  const double least = std::max({(high - low) / kMostBins, 1e-9 * std::abs(low), whole ? 1 : 1e-290});
  const double step = round_step(least);
  const double first = std::round(low / step);
  for (const double value : finite) {
    const auto bin = static_cast<std::size_t>(std::round(value / step) - first);
    while (bars.points.size() <= std::max<std::size_t>(bin, 1))
      bars.points.push_back({(first + static_cast<double>(bars.points.size())) * step, 0});
    ++bars.points[bin].y;
  }
  return plot({.name = name, .whole = whole}, {.name = counted, .whole = true}, {bars});
}

Html bar_chart(std::span<const Bar> bars, std::string_view about) {
  constexpr double kBarHeight = 21;
  constexpr std::size_t kLetters = 20;
  std::size_t letters = 0;
  double largest = std::numeric_limits<double>::min();
  for (const Bar& bar : bars) {
    letters = std::max(letters, bar.name.size());
    largest = std::max(largest, bar.value);
  }
  const double left = room_for(letters, kLetters);
  std::string shapes;
  double top = 0;
  for (const Bar& bar : bars) {
    const double length =
        std::clamp(std::isnan(bar.value) ? 0 : bar.value / largest, 0.0, 1.0) * (kChartWidth - left - 62);
    shapes += label_at(left - 6, top + kBarHeight / 2, "end ink", bar.name, kLetters);
    shapes += box({left, top + 3}, length, kBarHeight - 6, "c0");
    shapes += label_at(left + length + 5, top + kBarHeight / 2, "",
                       std::abs(bar.value) < 1000 ? fmt::format("{:.3f}", bar.value) : number_text(bar.value));
    top += kBarHeight;
  }
  return svg(top, about, shapes);
}

Html heat_map(std::span<const std::string> names, std::span<const HeatCell> cells, std::string_view about,
              bool with_text) {
  constexpr std::size_t kLetters = 12;
  const std::size_t count = names.size();
  std::size_t letters = 0;
  for (const std::string& name : names) letters = std::max(letters, name.size());
  const double left = count > 32 ? 0 : room_for(letters, kLetters);
  const double width = (kChartWidth - left) / static_cast<double>(count);
  const double height = count < 8 ? 230 / static_cast<double>(count) : std::min(width, 30.0);
  const bool upright = width >= room_for(letters, kLetters) - 6;
  const double top = left == 0 ? 0 : (upright ? 20 : left);
  std::string shapes;
  for (std::size_t r = 0; r < count; ++r) {
    const double y = top + height * static_cast<double>(r);
    const double middle = left + width * (static_cast<double>(r) + 0.5);
    if (left > 0) shapes += label_at(left - 6, y + height / 2, "end ink", names[r], kLetters);
    if (left > 0)
      shapes +=
          label_at(middle, upright ? 9 : top - 6, upright ? "mid ink" : "ink", names[r], kLetters, upright ? 0 : -90);
    for (std::size_t c = 0; c < count; ++c) {
      const HeatCell& cell = cells[r * count + c];
      const double x = left + width * static_cast<double>(c);
      shapes += fmt::format(
          "<rect class=\"solid c{}\" opacity=\"{:.2f}\" x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" "
          "height=\"{:.1f}\"><title>{}, {}: {}</title></rect>\n",
          cell.shade < 0 ? 1 : 0, 0.04 + (with_text ? 0.5 : 0.96) * std::abs(cell.shade), x, y, width - 0.6,
          height - 0.6, escaped(names[r], 30), escaped(names[c], 30), escaped(cell.text));
      const bool fits = width >= kLetterWidth * static_cast<double>(cell.text.size());
      if (with_text && fits && cell.shade != 0) shapes += label_at(x + width / 2, y + height / 2, "mid ink", cell.text);
    }
  }
  return svg(top + height * static_cast<double>(count), about, shapes);
}

}  // namespace spinet::report
