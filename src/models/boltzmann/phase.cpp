#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "models/boltzmann/gibbs.h"
#include "spinet/boltzmann.h"

namespace spinet {
namespace {

/// The network as a machine at temperature 1. `places` receives the term of each coupling.
boltzmann::General network_machine(const BoltzmannNetwork& network, std::vector<size_t>& places) {
  if (network.units == 0 || network.units > Problem::kMaxVariables) {
    refuse("a network has from 1 to {} units, not {}", Problem::kMaxVariables, network.units);
  }
  boltzmann::General machine({network.units}, 0, network.states, 1);
  for (const Coupling& coupling : network.couplings) {
    const size_t high = std::max(coupling.first, coupling.second);
    const size_t low = std::min(coupling.first, coupling.second);
    if (high >= network.units) refuse("a coupling names unit {}, and the last is {}", high, network.units - 1);
    if (!std::isfinite(coupling.weight)) refuse("the weight between units {} and {} is not finite", low, high);
    places.push_back(high == low ? high : machine.terms.size());
    if (high != low) machine.terms.push_back({static_cast<std::uint32_t>(high), static_cast<std::uint32_t>(low)});
    machine.terms[places.back()].weight += coupling.weight;
  }
  return machine;
}

}  // namespace

std::vector<double> measure_phase(const BoltzmannNetwork& network, const BoltzmannPhase& phase, std::uint64_t seed) {
  if (phase.chains.empty() || phase.sweeps == 0) refuse("a phase needs at least one chain and one sweep");
  if (phase.annealing.empty() || !std::ranges::all_of(phase.annealing, [](double t) { return t > 0 && t < 1e30; })) {
    refuse("a phase needs at least one temperature, and each must be above 0");
  }
  std::vector<size_t> places;
  const boltzmann::General machine = network_machine(network, places);
  const boltzmann::Gibbs gibbs(machine);
  const size_t blocks = ceil_div(phase.chains.size(), spin::kLanes);
  boltzmann::Tallies tallies(network.units, blocks * phase.sweeps);
  Random random(seed, "phase");
  const size_t annealing = phase.annealing.size();
  const auto beta_of = [&](size_t sweep) { return 1 / phase.annealing[std::min(sweep, annealing - 1)]; };
  for (size_t block = 0; block < blocks; ++block) {
    spin::Replicas replicas = gibbs.uniform_states(random);
    spin::Replicas clamped(network.units);
    const size_t lanes = std::min(spin::kLanes, phase.chains.size() - block * spin::kLanes);
    std::vector<std::vector<size_t>> free_units(lanes);
    for (size_t lane = 0; lane < lanes; ++lane) {
      const std::vector<std::optional<bool>>& chain = phase.chains[block * spin::kLanes + lane];
      if (chain.size() != network.units) refuse("a chain has {} entries, for {} units", chain.size(), network.units);
      for (size_t unit = 0; unit < chain.size(); ++unit) {
        clamped.set(unit, lane, chain[unit].has_value());
        replicas.set(unit, lane, chain[unit].value_or(replicas.on(unit, lane)));
        if (!chain[unit]) free_units[lane].push_back(unit);
      }
    }
    const auto record = [&](size_t sweep) {
      if (sweep < annealing) return;
      tallies.record(block * phase.sweeps + sweep - annealing, replicas, boltzmann::first_lanes(lanes));
    };
    if (!phase.random_probes) gibbs.run(replicas, annealing + phase.sweeps, beta_of, record, random, &clamped);
    for (size_t sweep = 0; phase.random_probes && sweep < annealing + phase.sweeps; ++sweep) {
      for (size_t lane = 0; lane < lanes; ++lane) gibbs.probe(replicas, lane, free_units[lane], beta_of(sweep), random);
      record(sweep);
    }
  }
  std::vector<double> moments = tallies.both_on(machine.terms);
  machine.to_moments(moments);
  std::vector<double> result(places.size());
  std::ranges::transform(places, result.begin(), [&](size_t place) { return moments[place]; });
  return result;
}

}  // namespace spinet
