#include "spin/graph.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace spinet::spin {
namespace {

// Sums the entries of a row that name the same neighbour, and drops those that come to 0.
void merge_repeats(Graph& graph) {
  constexpr size_t kAbsent = std::numeric_limits<size_t>::max();
  std::vector<size_t> first_entry(graph.size(), kAbsent);
  size_t kept = 0;
  for (size_t spin = 0, begin = 0; spin < graph.size(); ++spin) {
    const size_t end = graph.offsets[spin + 1];
    for (size_t k = begin; k < end; ++k) {
      size_t& first = first_entry[graph.neighbors[k]];
      if (first == kAbsent) {
        first = k;
      } else {
        graph.weights[first] = add_or_cancel(graph.weights[first], graph.weights[k]);
        graph.weights[k] = 0;
      }
    }
    for (size_t k = begin; k < end; ++k) {
      first_entry[graph.neighbors[k]] = kAbsent;
      if (graph.weights[k] == 0) continue;
      graph.neighbors[kept] = graph.neighbors[k];
      graph.weights[kept++] = graph.weights[k];
    }
    graph.offsets[spin + 1] = kept;
    begin = end;
  }
  graph.neighbors.resize(kept);
  graph.weights.resize(kept);
}

}  // namespace

double Graph::reach(size_t spin) const {
  double sum = std::abs(biases[spin]);
  for (size_t k = offsets[spin]; k < offsets[spin + 1]; ++k) sum += std::abs(weights[k]);
  return sum;
}

Graph make_graph(size_t spins, std::span<const Term> terms, Units units, double factor) {
  Graph graph;
  graph.biases.assign(spins, 0);
  graph.offsets.assign(spins + 1, 0);
  for (const Term& term : terms) {
    if (term.i == term.j) continue;
    ++graph.offsets[term.i + 1];
    ++graph.offsets[term.j + 1];
  }
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  graph.neighbors.resize(graph.offsets.back());
  graph.weights.resize(graph.offsets.back());

  // With x = (1 + s) / 2, w x_i x_j is w/4 (s_i s_j + s_i + s_j + 1).
  const bool zero_one = units == Units::zero_one;
  std::vector<size_t> next(graph.offsets);
  const auto link = [&](std::uint32_t from, std::uint32_t to, double weight) {
    graph.neighbors[next[from]] = to;
    graph.weights[next[from]++] = weight;
    if (zero_one) graph.biases[from] = add_or_cancel(graph.biases[from], weight);
  };
  for (const Term& term : terms) {
    const double weight = factor * term.weight;
    if (term.i == term.j) {
      graph.biases[term.i] = add_or_cancel(graph.biases[term.i], zero_one ? weight / 2 : weight);
    } else {
      link(term.i, term.j, zero_one ? weight / 4 : weight);
      link(term.j, term.i, zero_one ? weight / 4 : weight);
    }
  }
  merge_repeats(graph);
  return graph;
}

double common_unit(const Graph& graph) {
  constexpr double kLargestMultiple = std::numeric_limits<std::int16_t>::max();
  double unit = 0;
  double largest = 0;
  for (const auto* values : {&graph.weights, &graph.biases}) {
    for (const double value : *values) {
      if (unit == 0) unit = std::abs(value);
      if (value == 0 || std::abs(value) == unit) continue;
      largest = std::max({largest, unit, std::abs(value)});
      const double multiple = value / unit;
      const double most_parts = kLargestMultiple * (unit / largest);
      double parts = 1;
      while (parts <= most_parts && !is_whole(multiple * parts)) ++parts;
      if (parts > most_parts || multiple == 0) return 0;
      unit /= parts;
    }
  }
  return unit;
}

}  // namespace spinet::spin
