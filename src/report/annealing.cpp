// The page of an anneal.
#include <fmt/format.h>

#include <algorithm>

#include "report/plots.h"
#include "spinet/anneal.h"
#include "spinet/report.h"

namespace spinet {
namespace report {
namespace {

void add_trace(Page& page, std::span<const TracePoint> trace) {
  if (trace.empty()) return;
  const auto curves = [&](auto x_of) {
    std::vector<Series> series{{"mean of the reads"}, {"best of them"}};
    for (const TracePoint& point : trace) {
      series[0].points.push_back({x_of(point), point.mean_energy});
      series[1].points.push_back({x_of(point), point.best_energy});
    }
    return series;
  };
  const auto [coldest, hottest] = std::ranges::minmax(trace, {}, &TracePoint::temperature);
  if (coldest.temperature < hottest.temperature) {
    const bool spans_decades = coldest.temperature > 0 && hottest.temperature > 100 * coldest.temperature;
    page.card("Energy against temperature", "Cooling runs from right to left.",
              plot({.name = "temperature", .logarithmic = spans_decades}, {"energy"},
                   curves([](const TracePoint& at) { return at.temperature; })));
  }
  if (trace.front().sweep < trace.back().sweep || coldest.temperature == hottest.temperature) {
    page.card("Energy against sweeps", "One block of the longest reads, before the final descent.",
              plot({.name = "sweep", .whole = true}, {"energy"},
                   curves([](const TracePoint& at) { return static_cast<double>(at.sweep); })));
  }
}

}  // namespace
}  // namespace report

std::string report_html(const Problem& problem, const AnnealResult& result, const std::string& title) {
  const bool is_graph = problem.kind == ProblemKind::maxcut;
  report::Page page(
      title.empty() ? "An anneal" : title,
      fmt::format("{} · {} variables · {} terms", name_of(problem.kind), problem.variables, problem.terms.size()));
  if (result.best.cut) page.tile("Best cut", fmt::format("{:.12g}", *result.best.cut));
  page.tile("Best energy", fmt::format("{:.12g}", result.best.energy));
  page.tile("Reads that found it",
            fmt::format("{} of {}", std::ranges::count(result.energies, result.best.energy), result.energies.size()));
  page.tile("Sweeps of the longest", fmt::to_string(result.sweeps));
  page.tile("Seconds", fmt::format("{:.3g}", result.seconds));
  if (result.optimal)
    page.remark("Exact elimination solved the problem, so nothing was left to anneal, and the result is optimal.");
  if (result.interrupted) page.remark("The search was interrupted.");
  report::add_trace(page, result.trace);
  page.card("Where the reads ended", "If few reach the best, more sweeps may find a better one.",
            report::histogram(is_graph ? "cut" : "energy", "reads", is_graph ? result.cuts : result.energies));
  return page.html();
}

}  // namespace spinet
