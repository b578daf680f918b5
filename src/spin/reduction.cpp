#include "spin/reduction.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace spinet::spin {
namespace {

// Whether one term outweighs all the others on a spin, whose terms' sizes sum to `reach`.
bool dominates(double weight, double reach) { return 2 * std::abs(weight) >= reach * (1 - 1e-15); }

bool has_removable_spin(const Graph& graph) {
  for (size_t spin = 0; spin < graph.size(); ++spin) {
    double largest = std::abs(graph.biases[spin]);
    if (graph.degree(spin) + (largest > 0 ? 1 : 0) <= 3) return true;
    for (size_t k = graph.offsets[spin]; k < graph.offsets[spin + 1]; ++k) {
      largest = std::max(largest, std::abs(graph.weights[k]));
    }
    if (dominates(largest, graph.reach(spin))) return true;
  }
  return false;
}

// A graph from which spins are removed. At its best a spin adds -|field| to the energy; where that is a quadratic
// function of its neighbours, couplings among them can take its place. A bias counts as a coupling to one more spin,
// the anchor, which is always on.
class ShrinkingGraph {
 public:
  ShrinkingGraph(const Graph& graph, std::vector<std::uint32_t>& removed, kernels::FieldRows& removed_rows)
      : anchor_(static_cast<std::uint32_t>(graph.size())),
        finest_weight_(common_unit(graph) / 2),
        rows_(graph.size()),
        gone_(graph.size() + 1),
        position_(graph.size() + 1, kNowhere),
        removed_(removed),
        removed_rows_(removed_rows) {
    for (size_t spin = 0; spin < graph.size(); ++spin) {
      rows_[spin].reserve(graph.degree(spin) + 1);
      for (size_t k = graph.offsets[spin]; k < graph.offsets[spin + 1]; ++k) {
        rows_[spin].push_back({graph.neighbors[k], graph.weights[k]});
      }
      if (graph.biases[spin] != 0) rows_[spin].push_back({anchor_, graph.biases[spin]});
    }
  }

  void clamp(std::uint32_t spin, double value) {
    if (gone_[spin]) return;
    for (const Link& link : tidy_row(spin)) couple(anchor_, link.spin, value * link.weight);
    rows_[spin] = {{anchor_, value}};
    remove(spin);
  }

  void eliminate() {
    constexpr int kMaxPasses = 64;  // bounds the time that goes into looking at hubs again
    std::vector<std::uint32_t> pending(rows_.size());
    std::iota(pending.begin(), pending.end(), 0);
    for (int pass = 0; pass < kMaxPasses && !pending.empty(); ++pass) {
      std::vector<bool> touched(rows_.size() + 1);
      for (const std::uint32_t spin : std::exchange(pending, {})) {
        if (gone_[spin] || !(contract(tidy_row(spin)) || star_to_triangle(rows_[spin]))) continue;
        for (const Link& link : rows_[spin]) {
          if (link.spin != anchor_ && !touched[link.spin]) pending.push_back(link.spin);
          touched[link.spin] = true;
        }
        remove(spin);
      }
    }
  }

  // Lists the spins that are left, and returns their terms, numbered by that list.
  std::vector<Term> take_terms(std::vector<std::uint32_t>& kept) {
    std::vector<std::uint32_t> number(rows_.size());
    std::vector<Term> terms;
    for (std::uint32_t spin = 0; spin < anchor_; ++spin) {
      if (gone_[spin]) continue;
      number[spin] = static_cast<std::uint32_t>(kept.size());
      kept.push_back(spin);
      for (const Link& link : tidy_row(spin)) {
        if (link.spin == anchor_) terms.push_back({number[spin], number[spin], link.weight});
        if (link.spin < spin) terms.push_back({number[spin], number[link.spin], link.weight});
      }
    }
    return terms;
  }

 private:
  struct Link {
    std::uint32_t spin;
    double weight;
  };
  using Row = std::vector<Link>;
  static constexpr std::uint32_t kNowhere = ~std::uint32_t{0};

  // Rows only grow, so that changing a hub's costs no search. This sums repeats and drops links to removed spins.
  const Row& tidy_row(std::uint32_t spin) {
    Row& row = rows_[spin];
    std::uint32_t count = 0;
    for (const Link link : row) {
      if (gone_[link.spin]) continue;
      if (std::uint32_t& at = position_[link.spin]; at == kNowhere) {
        row[at = count++] = link;
      } else {
        row[at].weight = add_or_cancel(row[at].weight, link.weight);
      }
    }
    row.resize(count);
    for (const Link& link : row) position_[link.spin] = kNowhere;
    std::erase_if(row, [](const Link& link) { return link.weight == 0; });
    return row;
  }

  void couple(std::uint32_t a, std::uint32_t b, double weight) {
    if (a == b) return;
    if (a != anchor_) rows_[a].push_back({b, weight});
    if (b != anchor_) rows_[b].push_back({a, weight});
  }

  // A spin with a dominant link follows that neighbour, which inherits its other links.
  bool contract(const Row& row) {
    double reach = 0;
    for (const Link& link : row) reach += std::abs(link.weight);
    const auto leader = std::find_if(row.begin(), row.end(), [&](Link link) { return dominates(link.weight, reach); });
    if (leader == row.end()) return row.empty();
    for (const Link& link : row) couple(leader->spin, link.spin, leader->weight > 0 ? link.weight : -link.weight);
    return true;
  }

  // |a x + b y + c z| has four values, which a constant and three couplings match. Where no link dominates, the
  // coupling of x and y is (|a| + |b| - |c|) / 2, with the sign of a b.
  bool star_to_triangle(const Row& row) {
    if (row.size() != 3) return false;
    std::array<double, 3> sides{};
    for (size_t k = 0; k < 3; ++k) {
      const double a = row[(k + 1) % 3].weight;
      const double b = row[(k + 2) % 3].weight;
      sides[k] = (std::abs(a) + std::abs(b) - std::abs(row[k].weight)) / ((a > 0) == (b > 0) ? 2 : -2);
      // Halving again and again would push whole weights out of the narrow lanes.
      if (finest_weight_ > 0 && !is_whole(sides[k] / finest_weight_)) return false;
    }
    for (size_t k = 0; k < 3; ++k) couple(row[(k + 1) % 3].spin, row[(k + 2) % 3].spin, sides[k]);
    return true;
  }

  void remove(std::uint32_t spin) {
    gone_[spin] = true;
    removed_.push_back(spin);
    removed_rows_.biases.push_back(0);
    for (const Link& link : std::exchange(rows_[spin], {})) {
      if (link.spin == anchor_) {
        removed_rows_.biases.back() = link.weight;
      } else {
        removed_rows_.neighbors.push_back(link.spin);
        removed_rows_.weights.push_back(link.weight);
      }
    }
    removed_rows_.offsets.push_back(removed_rows_.neighbors.size());
  }

  std::uint32_t anchor_;
  double finest_weight_;
  std::vector<Row> rows_;
  std::vector<bool> gone_;
  std::vector<std::uint32_t> position_;
  std::vector<std::uint32_t>& removed_;
  kernels::FieldRows& removed_rows_;
};

}  // namespace

Reduction::Reduction(Graph graph, std::span<const Clamp> clamps, bool eliminate) {
  if (clamps.empty() && !(eliminate && has_removable_spin(graph))) {
    core_ = std::move(graph);
    kept_.resize(core_.size());
    std::iota(kept_.begin(), kept_.end(), 0);
    return;
  }
  std::vector<Term> terms;
  {
    ShrinkingGraph shrinking(std::exchange(graph, {}), removed_, removed_rows_);
    for (const Clamp& clamp : clamps)
      shrinking.clamp(static_cast<std::uint32_t>(clamp.variable), clamp.value == 1 ? 1 : -1);
    if (eliminate) shrinking.eliminate();
    terms = shrinking.take_terms(kept_);
  }
  core_ = make_graph(kept_.size(), terms);
}

Replicas Reduction::expand(Replicas core_states, Random& random) const {
  if (removed_.empty()) return core_states;
  Replicas whole(kept_.size() + removed_.size(), random);
  for (size_t spin = 0; spin < kept_.size(); ++spin) whole.set_lanes_on(kept_[spin], core_states.lanes_on(spin));
  kernels::align_spins(removed_rows_, removed_, whole.data());
  return whole;
}

}  // namespace spinet::spin
