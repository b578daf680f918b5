// Statistics as named tensors. Term 0 has "term0.columns", "term0.counts" and so on.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/errors.h"
#include "models/bayes/statistics.h"

namespace spinet::bayes {
namespace {

struct NamedSums {
  std::string_view name;
  Matrix<double> TermSums::*matrix;
};

constexpr std::array kNamedSums{NamedSums{"counts", &TermSums::counts}, NamedSums{"gaps", &TermSums::gaps},
                                NamedSums{"means", &TermSums::means}, NamedSums{"squares", &TermSums::squares}};

std::string key_of(size_t term, std::string_view name) { return fmt::format("term{}.{}", term, name); }

void require_sound(bool holds, const std::string& tensor) {
  if (!holds) refuse("the tensor '{}' holds impossible values", tensor);
}

std::span<const double> checked_values(const State& state, const std::string& key, const std::vector<size_t>& shape,
                                       double least) {
  const auto values = state.values<double>(key, shape);
  require_sound(std::ranges::all_of(values, [least](double x) { return x >= least && x <= 1e300; }), key);
  return values;
}

Term load_term(const State& state, size_t index, Distribution distribution, std::span<const size_t> input_cols) {
  constexpr double kLowest = std::numeric_limits<double>::lowest();
  Term term{.distribution = distribution};
  const std::string key = key_of(index, "columns");
  const auto slices = state.values<std::int32_t>(key, {state.extent(key, 0), 3});
  require_sound(!slices.empty() && std::ranges::min(slices) >= 0, key);
  for (size_t i = 0; i < slices.size(); i += 3) {
    const Slice slice{static_cast<size_t>(slices[i]), static_cast<size_t>(slices[i + 1]),
                      static_cast<size_t>(slices[i + 2])};
    require_sound(slice.input < input_cols.size() && slice.first + slice.count <= input_cols[slice.input], key);
    term.slices.push_back(slice);
  }
  if (term.has_values()) {
    const auto starts = state.values<std::int32_t>(key_of(index, "starts"), {term.features() + 1});
    const bool has_empty_feature = std::ranges::adjacent_find(starts) != starts.end();
    require_sound(starts[0] == 0 && std::ranges::is_sorted(starts) &&
                      !(has_empty_feature && distribution == Distribution::binned),
                  key_of(index, "starts"));
    term.starts.assign(starts.begin(), starts.end());
  }
  if (distribution == Distribution::binned) {
    const auto edges = state.values<double>(key_of(index, "edges"), {term.cells()});
    term.edges.assign(edges.begin(), edges.end());
  }
  if (distribution == Distribution::bernoulli) {
    term.threshold = checked_values(state, key_of(index, "threshold"), {1}, kLowest)[0];
  }
  return term;
}

bool cover_each_once(std::span<const Term> terms, std::span<const size_t> input_cols) {
  std::vector<Slice> slices;
  for (const Term& term : terms) slices.insert(slices.end(), term.slices.begin(), term.slices.end());
  std::ranges::sort(slices, {}, &Slice::first);
  std::vector<size_t> covered(input_cols.size());
  for (const Slice& slice : slices) {
    if (slice.first != covered[slice.input]) return false;
    covered[slice.input] += slice.count;
  }
  return std::ranges::equal(covered, input_cols);
}

}  // namespace

Statistics::Statistics(const State& state, size_t classes, std::span<const size_t> input_cols) {
  const auto weights = checked_values(state, "class_weights", {classes}, 0);
  require_sound(std::ranges::max(weights) > 0, "class_weights");
  class_weights_.assign(weights.begin(), weights.end());
  for (const Distribution distribution : state.setting<std::vector<Distribution>>("terms")) {
    const size_t index = terms_.size();
    const Term& term = terms_.emplace_back(load_term(state, index, distribution, input_cols));
    const std::vector<size_t> shape{classes, term.cells()};
    state.values<double>(key_of(index, "counts"), shape);  // before anything of that size is allocated
    TermSums& sums = sums_.emplace_back(term, classes);
    for (const NamedSums& named : kNamedSums) {
      Matrix<double>& matrix = sums.*named.matrix;
      if (matrix.rows() == 0) continue;
      const auto values = checked_values(state, key_of(index, named.name), shape, named.name == "means" ? -1e300 : 0);
      for (size_t k = 0; k < classes; ++k) std::copy_n(values.data() + k * shape[1], shape[1], matrix.row(k));
    }
  }
  if (!cover_each_once(terms_, input_cols)) refuse("the terms of naive Bayes do not match the model's columns");
}

void Statistics::save(State& state) const {
  state.tensors["class_weights"] = {{classes()}, class_weights_};
  std::vector<std::string_view> names;
  for (size_t index = 0; index < terms_.size(); ++index) {
    const Term& term = terms_[index];
    names.push_back(name_of(term.distribution));
    std::vector<std::int32_t> slices;
    for (const Slice& slice : term.slices) {
      for (const size_t field : {slice.input, slice.first, slice.count})
        slices.push_back(static_cast<std::int32_t>(field));
    }
    state.tensors[key_of(index, "columns")] = {{term.slices.size(), 3}, std::move(slices)};
    if (term.has_values()) {
      state.tensors[key_of(index, "starts")] = {{term.starts.size()},
                                                std::vector<std::int32_t>(term.starts.begin(), term.starts.end())};
    }
    if (term.distribution == Distribution::binned) state.tensors[key_of(index, "edges")] = {{term.cells()}, term.edges};
    if (term.distribution == Distribution::bernoulli)
      state.tensors[key_of(index, "threshold")] = {{1}, std::vector{term.threshold}};
    for (const NamedSums& named : kNamedSums) {
      const Matrix<double>& matrix = sums_[index].*named.matrix;
      if (matrix.rows() == 0) continue;
      std::vector<double> values;
      values.reserve(matrix.rows() * matrix.cols());
      for (size_t k = 0; k < matrix.rows(); ++k)
        values.insert(values.end(), matrix.row(k), matrix.row(k) + matrix.cols());
      state.tensors[key_of(index, named.name)] = {{matrix.rows(), matrix.cols()}, std::move(values)};
    }
  }
  state.settings["terms"] = fmt::format("{}", fmt::join(names, ","));
}

}  // namespace spinet::bayes
