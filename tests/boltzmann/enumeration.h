#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <vector>

#include "models/boltzmann/general.h"
#include "models/boltzmann/restricted.h"

// Small machines, and the truth about them from a plain sum over every joint state.
namespace spinet::testing {

using UnitRow = std::vector<float>;

/// A distribution over discrete visible units followed by hidden ones.
class Enumeration {
 public:
  Enumeration(const boltzmann::Units& visible, size_t hidden, const std::function<double(const UnitRow&)>& log_weight) {
    const size_t size = visible.size() + hidden;
    for (size_t bits = 0; bits < size_t{1} << size; ++bits) {
      UnitRow state(size);
      for (size_t unit = 0; unit < size; ++unit) state[unit] = static_cast<float>(bits >> unit & 1);
      bool valid = true;
      visible.for_each_group(
          [&](size_t first, size_t count) { valid &= std::count(&state[first], &state[first] + count, 1) == 1; });
      if (valid) weights_[state] = std::exp(log_weight(state));
    }
  }

  /// The summed weight of the states that begin with `row`, in which NaN matches anything.
  double weight(const UnitRow& row) const {
    double sum = 0;
    for (const auto& [state, weight] : weights_) {
      if (std::equal(row.begin(), row.end(), state.begin(), [](float a, float b) { return std::isnan(a) || a == b; }))
        sum += weight;
    }
    return sum;
  }

  double log_probability(const UnitRow& row) const { return std::log(weight(row) / weight({})); }

  double mean(size_t unit, const UnitRow& row) const {
    UnitRow on = row;
    on.resize(std::max(row.size(), unit + 1), NAN);
    if (!std::isnan(on[unit])) return on[unit];
    on[unit] = 1;
    return weight(on) / weight(row);
  }

 private:
  std::map<UnitRow, double> weights_;
};

inline boltzmann::Restricted random_restricted(const boltzmann::Units& visible, size_t hidden, double spread = 1) {
  Random random(1, "restricted");
  const auto draw = [&] { return static_cast<float>(spread * random.normal()); };
  boltzmann::Restricted machine(visible, hidden);
  for (size_t i = 0; i < visible.size(); ++i) {
    machine.visible_bias[i] = draw();
    machine.base_bias[i] = draw() / 2;
    for (size_t j = 0; j < hidden; ++j) *machine.transposed.at(j, i) = *machine.weights.at(i, j) = draw();
  }
  for (size_t j = 0; j < hidden; ++j) machine.hidden_bias[j] = draw();
  return machine;
}

inline Enumeration enumerate(const boltzmann::Restricted& machine) {
  const size_t visible = machine.visible().size();
  return {machine.visible(), machine.hidden(), [&](const UnitRow& x) {
            double sum = 0;
            for (size_t i = 0; i < visible; ++i) sum += x[i] * machine.visible_bias[i];
            for (size_t j = 0; j < machine.hidden(); ++j) {
              sum += x[visible + j] * machine.hidden_bias[j];
              for (size_t i = 0; i < visible; ++i) sum += x[i] * x[visible + j] * *machine.weights.at(i, j);
            }
            return sum;
          }};
}

/// Every pair is linked, hidden ones too.
inline boltzmann::General random_general(const boltzmann::Units& visible, size_t hidden, UnitStates states) {
  Random random(1, "general");
  boltzmann::General machine(visible, hidden, states, 1.7);
  const std::vector<std::uint32_t> leaders = boltzmann::group_leaders(visible, machine.size());
  for (std::uint32_t i = 0; i < machine.size(); ++i) {
    for (std::uint32_t j = 0; j < leaders[i]; ++j) machine.terms.push_back({i, j});
  }
  for (Term& term : machine.terms) term.weight = random.normal() * (states == UnitStates::spin ? 0.5 : 1.5);
  return machine;
}

inline Enumeration enumerate(const boltzmann::General& machine) {
  return {machine.visible(), machine.hidden(), [&](const UnitRow& x) {
            const auto value = [&](size_t unit) { return x[unit] > 0 ? 1 : machine.off_value(); };
            double sum = 0;
            for (const Term& term : machine.terms)
              sum += term.weight * value(term.i) * (term.i == term.j ? 1 : value(term.j));
            return sum / machine.temperature();
          }};
}

inline boltzmann::Samples samples_of(const std::vector<UnitRow>& rows) {
  boltzmann::Samples samples{{rows.size(), rows[0].size()}, {rows.size(), 0}, std::vector<std::uint8_t>(rows.size())};
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t unit = 0; unit < rows[row].size(); ++unit) {
      const bool unknown = std::isnan(rows[row][unit]);
      samples.discrete(row, unit) = unknown ? boltzmann::Samples::kUnknown : static_cast<std::uint8_t>(rows[row][unit]);
      if (unknown) samples.has_gaps[row] = 1;
    }
  }
  return samples;
}

}  // namespace spinet::testing
