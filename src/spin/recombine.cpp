#include "spin/recombine.h"

#include <algorithm>
#include <array>
#include <vector>

namespace spinet::spin {
namespace {

// Splits a state into clusters that all differ from a donor's or all agree with it. The second kind counts too:
// without biases, the donor's mirror image is as good as the donor.
class ClusterSearch {
 public:
  ClusterSearch(const Graph& graph, const Replicas& replicas, size_t lane) : graph_(graph), marks_(graph.size()) {
    for (size_t spin = 0; spin < graph.size(); ++spin) marks_[spin].on = replicas.on(spin, lane);
  }

  bool on(size_t spin) const { return marks_[spin].on; }

  void take_from(const Replicas& replicas, size_t donor) {
    for (size_t spin = 0; spin < graph_.size(); ++spin) marks_[spin] = {on(spin), on(spin) != replicas.on(spin, donor)};
    // Clusters of one kind never touch, so their savings add up.
    std::array<std::vector<std::uint32_t>, 2> flips;
    std::array<double, 2> savings{};
    for (std::uint32_t seed = 0; seed < graph_.size(); ++seed) {
      if (marks_[seed].visited) continue;
      const size_t kind = marks_[seed].differs ? 1 : 0;
      const size_t before = flips[kind].size();
      const double saving = grow_cluster(seed, flips[kind]);
      savings[kind] += std::max(saving, 0.0);
      if (saving <= 0) flips[kind].resize(before);
    }
    for (const std::uint32_t spin : flips[savings[1] >= savings[0] ? 1 : 0]) marks_[spin].on = !on(spin);
  }

 private:
  struct Marks {
    bool on = false;
    bool differs = false;
    bool visited = false;
  };

  // Appends the cluster to `spins`, and returns the energy that flipping it would save.
  double grow_cluster(std::uint32_t seed, std::vector<std::uint32_t>& spins) {
    double saving = 0;
    marks_[seed].visited = true;
    spins.push_back(seed);
    for (size_t next = spins.size() - 1; next < spins.size(); ++next) {
      const size_t spin = spins[next];
      double outside_field = graph_.biases[spin];
      for (size_t k = graph_.offsets[spin]; k < graph_.offsets[spin + 1]; ++k) {
        Marks& other = marks_[graph_.neighbors[k]];
        if (other.differs != marks_[seed].differs) {
          outside_field += other.on ? graph_.weights[k] : -graph_.weights[k];
        } else if (!std::exchange(other.visited, true)) {
          spins.push_back(graph_.neighbors[k]);
        }
      }
      saving += on(spin) ? -2 * outside_field : 2 * outside_field;
    }
    return saving;
  }

  const Graph& graph_;
  std::vector<Marks> marks_;
};

}  // namespace

void recombine_into_best(const Graph& graph, Replicas& replicas) {
  const LaneValues energies = graph.energies(replicas);
  const auto best = static_cast<size_t>(std::min_element(energies.begin(), energies.end()) - energies.begin());
  ClusterSearch search(graph, replicas, best);
  for (size_t donor = 0; donor < kLanes; ++donor) {
    if (donor != best) search.take_from(replicas, donor);
  }
  for (size_t spin = 0; spin < graph.size(); ++spin) replicas.set(spin, best, search.on(spin));
}

}  // namespace spinet::spin
