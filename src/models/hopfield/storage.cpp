#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "models/hopfield/rules.h"

namespace spinet::hopfield {
namespace {

/// Calls `visit(name, field, used)` for each setting of a rule.
template <class AnyStorage, class Visit>
void for_each_setting(AnyStorage& s, const Visit& visit) {
  visit("sharpness", s.sharpness, s.rule == StorageRule::dense);
  visit("degree", s.degree, s.rule == StorageRule::dense);
  visit("dreams", s.dreams, s.rule == StorageRule::unlearning);
  visit("epochs", s.epochs, s.rule == StorageRule::margin);
  visit("learning-rate", s.learning_rate, s.rule == StorageRule::margin || s.rule == StorageRule::unlearning);
}

Storage checked(const Storage& s) {
  for_each_setting(s, [&](std::string_view name, const auto& field, bool used) {
    if (field && !used) refuse("--rule {} does not use --{}", name_of(s.rule), name);
  });
  if (s.sharpness && s.degree) refuse("give --sharpness, for the exponential, or --degree, for a polynomial; not both");
  if (s.sharpness && !(*s.sharpness >= 1e-6 && *s.sharpness <= 100)) {
    refuse("--sharpness must be from 1e-6 to 100, not {}", *s.sharpness);
  }
  if (s.degree && (*s.degree < 2 || *s.degree > 40)) refuse("--degree must be from 2 to 40, not {}", *s.degree);
  if (s.learning_rate && !(*s.learning_rate > 0 && *s.learning_rate <= 1)) {
    refuse("--learning-rate must be above 0 and at most 1 for a Hopfield memory, not {}", *s.learning_rate);
  }
  return s;
}

}  // namespace

Storage Storage::choose(const TrainOptions& options, const Storage* earlier) {
  const HopfieldOptions& given = options.hopfield;
  Storage s = earlier != nullptr && given.rule.value_or(earlier->rule) == earlier->rule ? *earlier : Storage{};
  s.rule = given.rule.value_or(s.rule);
  if (given.sharpness || given.degree) {
    s.sharpness = given.sharpness;
    s.degree = given.degree;
  }
  if (given.dreams) s.dreams = given.dreams;
  if (options.epochs) s.epochs = options.epochs;
  if (options.learning_rate) s.learning_rate = options.learning_rate;
  return checked(s);
}

Storage Storage::load(const State& state) {
  Storage s{state.setting<StorageRule>("rule")};
  for_each_setting(s, [&]<class T>(const std::string& name, std::optional<T>& field, bool /*used*/) {
    if (state.settings.contains(name)) field = state.setting<T>(name);
  });
  return checked(s);
}

void Storage::save(State& state) const {
  state.settings["rule"] = name_of(rule);
  for_each_setting(*this, [&](const std::string& name, const auto& field, bool /*used*/) {
    if (field) state.settings[name] = fmt::to_string(*field);
  });
}

void Storage::check_size(size_t pixels) const {
  if (rule == StorageRule::dense || pixels <= kMostLinkedPixels) return;
  refuse(
      "--rule {} keeps a weight for each pair of pixels, which for {} pixels takes {:.1f} GB; it allows up to {} "
      "pixels. Use --rule dense, the default, which keeps only the patterns, or use smaller patterns",
      name_of(rule), pixels, std::pow(pixels, 2) * sizeof(float) / 1e9, kMostLinkedPixels);
}

double Storage::capacity(size_t pixels) const {
  const auto n = static_cast<double>(pixels);
  const double log_n = std::max(1.0, std::log(n));
  if (rule == StorageRule::hebb) return 0.138 * n;                    // Amit, Gutfreund and Sompolinsky (1985)
  if (rule == StorageRule::storkey) return n / std::sqrt(2 * log_n);  // Storkey (1997)
  if (rule == StorageRule::unlearning) return 0.4 * n;                // measured, with the default dreams
  if (rule != StorageRule::dense) return n;
  if (!degree) return std::min(1e300, std::exp2(n / 2));  // Demircigil and others (2017)
  double patterns = 1 / (2 * log_n);                      // N^(n-1) / (2 (2n-3)!! ln N): Krotov and Hopfield (2016)
  for (size_t k = 2; k <= *degree; ++k) patterns *= n / static_cast<double>(2 * k - 3);
  return std::clamp(patterns, 1.0, 1e300);
}

}  // namespace spinet::hopfield
