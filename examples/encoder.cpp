// The encoder problem of Ackley, Hinton and Sejnowski, "A learning algorithm for Boltzmann machines" (1985).
// Two groups of visible units show the same one-hot pattern, and can talk only through a few hidden units, which
// must find a binary code for it.
//
// Usage: encoder [RUNS_OF_4_2_4 [RUNS_OF_8_3_8]]

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <set>
#include <vector>

#include "spinet/boltzmann.h"

namespace {

constexpr std::size_t kPapersLimit = 4000;  // cycles, for 8-3-8

class Encoder {
 public:
  Encoder(std::size_t patterns, std::size_t hidden, double rise, std::uint64_t seed)
      : patterns_(patterns), hidden_(hidden), rise_(rise), random_(seed), network_{2 * patterns + hidden} {
    for (std::size_t j = 0; j < network_.units; ++j) {
      for (std::size_t i = 0; i <= j; ++i) {
        const bool in_one_group = j < 2 * patterns && i / patterns == j / patterns;
        const bool to_hidden = i < 2 * patterns && j >= 2 * patterns;
        if (i == j || in_one_group || to_hidden) network_.couplings.push_back({i, j, 0});
      }
    }
  }

  /// Anneals twice with each noisy pattern clamped and as often freely; every weight then moves by 2, by the sign
  /// of p+ - p-. A tie is broken at random.
  void learn() {
    spinet::BoltzmannPhase phase{
        .annealing = {20, 20, 15, 15, 12, 12, 10, 10, 10, 10}, .sweeps = 10, .random_probes = true};
    phase.chains.assign(2 * patterns_, std::vector<std::optional<bool>>(network_.units));
    const std::vector<double> free = spinet::measure_phase(network_, phase, random_());
    for (std::size_t chain = 0; chain < phase.chains.size(); ++chain) {
      for (std::size_t unit = 0; unit < 2 * patterns_; ++unit) {
        phase.chains[chain][unit] = chance(unit % patterns_ == chain / 2 ? 1 - 0.15 : rise_);
      }
    }
    const std::vector<double> clamped = spinet::measure_phase(network_, phase, random_());
    for (std::size_t k = 0; k < free.size(); ++k) {
      const bool up = clamped[k] == free[k] ? chance(0.5) : clamped[k] > free[k];
      network_.couplings[k].weight += up ? 2 : -2;
    }
  }

  /// Whether each pattern has a code of its own: the one state of the hidden units with the least energy.
  bool has_distinct_codes() const {
    std::set<std::size_t> codes;
    for (std::size_t pattern = 0; pattern < patterns_; ++pattern) {
      std::vector<double> inputs(hidden_);
      for (const auto& [i, j, weight] : network_.couplings) {
        if (j >= 2 * patterns_ && (i == j || i % patterns_ == pattern)) inputs[j - 2 * patterns_] += weight;
      }
      if (std::ranges::count(inputs, 0.0) > 0) return false;
      std::size_t code = 0;
      for (const double input : inputs) code = 2 * code + (input > 0 ? 1 : 0);
      codes.insert(code);
    }
    return codes.size() == patterns_;
  }

 private:
  bool chance(double probability) { return static_cast<double>(random_() >> 11) * 0x1p-53 < probability; }

  std::size_t patterns_;
  std::size_t hidden_;
  double rise_;  // the chance that an off bit is shown as on
  std::mt19937_64 random_;
  spinet::BoltzmannNetwork network_;
};

std::optional<std::size_t> cycles_to_solve(Encoder encoder, std::size_t limit) {
  for (std::size_t cycle = 1; cycle <= limit; ++cycle) {
    encoder.learn();
    if (encoder.has_distinct_codes()) return cycle;
  }
  return std::nullopt;
}

struct Trial {
  std::size_t patterns;
  std::size_t hidden;
  double rise;
  std::size_t limit;  // of cycles
  const char* paper;
};

void report(const Trial& trial, std::size_t runs) {
  std::vector<std::size_t> cycles;
  for (std::size_t run = 0; run < runs; ++run) {
    const auto needed = cycles_to_solve(Encoder(trial.patterns, trial.hidden, trial.rise, run), trial.limit);
    if (needed) cycles.push_back(*needed);
  }
  std::ranges::sort(cycles);
  std::printf("%zu-%zu-%zu: solved %zu of %zu runs within %zu cycles", trial.patterns, trial.hidden, trial.patterns,
              cycles.size(), runs, trial.limit);
  if (!cycles.empty()) std::printf(", median %zu, worst %zu", cycles[cycles.size() / 2], cycles.back());
  const auto late = std::ranges::count_if(cycles, [](std::size_t needed) { return needed > kPapersLimit; });
  if (late > 0) std::printf("; %td took more than %zu", late, kPapersLimit);
  std::printf("\n       the paper: %s\n", trial.paper);
}

}  // namespace

int main(int argc, char** argv) {
  report({4, 2, 0.05, 20000, "250 of 250, median 110, worst 1810"},
         argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 250);
  report({8, 3, 0.02, kPapersLimit, "16 of 20, median 1570"}, argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 20);
}
