#include "models/bayes/classifier.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/errors.h"
#include "core/threads.h"
#include "kernels/likelihood.h"
#include "kernels/loss.h"

namespace spinet::bayes {
namespace {

/// These keep every logarithm finite, with no smoothing, no variance floor or a prior of zero.
constexpr double kLeastSmoothing = 1e-10;
constexpr double kLeastVarianceFloor = 1e-30;
constexpr double kLeastScore = -1e30;

double sum_of(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

Likelihood estimate_gaussian(const TermSums& sums, double floor) {
  const Matrix<double> zeros = kernels::padded_doubles(sums.counts.rows(), sums.counts.cols());
  Likelihood result{.constants = zeros, .scales = zeros, .shifts = zeros};
  for (size_t c = 0; c < zeros.cols(); ++c) {
    double weight = 0;
    double mean = 0;
    double squares = 0;
    for (size_t k = 0; k < zeros.rows(); ++k) {
      if (sums.counts(k, c) == 0) continue;
      const double distance = sums.means(k, c) - mean;
      const double share = sums.counts(k, c) / (weight + sums.counts(k, c));
      squares += sums.squares(k, c) + weight * share * distance * distance;
      mean += share * distance;
      weight += sums.counts(k, c);
    }
    const double least = std::max(floor, kLeastVarianceFloor) * squares / weight;
    if (!std::isnormal(least)) continue;  // a constant column tells nothing
    for (size_t k = 0; k < zeros.rows(); ++k) {
      const bool seen = sums.counts(k, c) > 0;  // a class without values takes those of all classes
      const double variance = std::max(seen ? sums.squares(k, c) / sums.counts(k, c) : squares / weight, least);
      result.constants(k, c) = -std::log(2 * std::numbers::pi * variance) / 2;
      result.scales(k, c) = 1 / std::sqrt(2 * variance);
      result.shifts(k, c) = -(seen ? sums.means(k, c) : mean) * result.scales(k, c);
    }
  }
  return result;
}

/// log((count + smoothing) / (their sum)). Most words are rare in a given class, and share a few logarithms.
void log_shares(std::span<const double> counts, double smoothing, double sign, double* out) {
  constexpr size_t kSmallCounts = 32;
  const double log_total = std::log(sum_of(counts) + smoothing * static_cast<double>(counts.size()));
  std::array<double, kSmallCounts> logs{};
  const size_t known = std::min(kSmallCounts, 1 + counts.size() / kSmallCounts);
  for (size_t i = 0; i < known; ++i) logs[i] = std::log(static_cast<double>(i) + smoothing);
  for (const double count : counts) {
    const auto whole = static_cast<int>(std::min(count, static_cast<double>(known - 1)));
    *out++ = sign * ((whole == count ? logs[whole] : std::log(count + smoothing)) - log_total);
  }
}

Likelihood estimate_counts(const Term& term, const TermSums& sums, std::span<const double> class_weights,
                           double smoothing) {
  const size_t classes = class_weights.size();
  const size_t cells = term.cells();
  Likelihood result{.weights = kernels::padded_doubles(classes, cells)};
  if (term.distribution == Distribution::bernoulli) result.constants = result.weights;
  std::vector<double> of_all_classes(term.distribution == Distribution::complement ? cells : 0);
  for (size_t k = 0; k < classes; ++k) {
    for (size_t c = 0; c < of_all_classes.size(); ++c) of_all_classes[c] += sums.counts(k, c);
  }
  constexpr size_t kCellsWorthATask = 16384;
  parallel_blocks(classes, ceil_div(kCellsWorthATask, cells + 1), [&](size_t first, size_t count) {
    for (size_t k = first; k < first + count; ++k) {
      const std::span<const double> counts = sums.counts.view()[k];
      double* weights = result.weights.row(k);
      if (term.has_values()) {
        for (size_t i = 0; i + 1 < term.starts.size(); ++i) {
          log_shares(counts.subspan(term.starts[i], term.starts[i + 1] - term.starts[i]), smoothing, 1,
                     weights + term.starts[i]);
        }
      } else if (term.distribution == Distribution::multinomial) {
        log_shares(counts, smoothing, 1, weights);
      } else if (term.distribution == Distribution::complement) {  // Rennie, Shih, Teevan and Karger (2003)
        for (size_t c = 0; c < cells; ++c) weights[c] = std::max(0.0, of_all_classes[c] - counts[c]);
        log_shares({weights, cells}, smoothing, -1, weights);
      } else {
        for (size_t c = 0; c < cells; ++c) {
          const double on = counts[c] + smoothing;
          const double off = std::max(0.0, class_weights[k] - sums.gaps(k, c) - counts[c]) + smoothing;
          result.constants(k, c) = std::log(off / (on + off));
          weights[c] = std::log(on / off);
        }
      }
    }
  });
  result.weights_by_cell.resize(cells * classes + kernels::kTileLanes);
  parallel_blocks(cells, ceil_div(kCellsWorthATask, classes), [&](size_t first, size_t count) {
    for (size_t c = first; c < first + count; ++c) {
      for (size_t k = 0; k < classes; ++k) result.weights_by_cell[c * classes + k] = result.weights(k, c);
    }
  });
  return result;
}

std::vector<double> estimate_log_priors(const Statistics& statistics, std::span<const double> given) {
  const std::span<const double> shares = given.empty() ? statistics.class_weights() : given;
  const double total = sum_of(shares);
  if (shares.size() != statistics.classes() || !(total > 0) || std::ranges::min(shares) < 0) {
    refuse("--priors needs a share of 0 or more for each of the {} classes, and not 0 for all", statistics.classes());
  }
  // The complement form was made for skewed classes, and leaves their shares out.
  const auto is_complement = [](const Term& term) { return term.distribution == Distribution::complement; };
  const bool flat = given.empty() && std::ranges::all_of(statistics.terms(), is_complement);
  std::vector<double> logs;
  logs.reserve(shares.size());
  for (const double share : shares) logs.push_back(share == 0 ? kLeastScore : (flat ? 0 : std::log(share / total)));
  return logs;
}

}  // namespace

Classifier::Classifier(Statistics statistics, Estimation estimation)
    : statistics_(std::move(statistics)),
      estimation_(std::move(estimation)),
      log_priors_(estimate_log_priors(statistics_, estimation_.priors)),
      start_(log_priors_) {
  for (const Term& term : statistics_.terms()) {
    const TermSums& sums = statistics_.sums(likelihoods_.size());
    likelihoods_.push_back(term.distribution == Distribution::gaussian
                               ? estimate_gaussian(sums, estimation_.variance_floor)
                               : estimate_counts(term, sums, statistics_.class_weights(),
                                                 std::max(estimation_.smoothing, kLeastSmoothing)));
    const Matrix<double>& constants = likelihoods_.back().constants;
    for (size_t k = 0; k < constants.rows(); ++k) start_[k] += sum_of(constants.view()[k]);
  }
}

Classifier Classifier::load(const State& state, size_t classes, std::span<const size_t> input_cols) {
  return {Statistics(state, classes, input_cols),
          {.smoothing = state.setting<double>("smoothing"),
           .variance_floor = state.setting<double>("variance-floor"),
           .priors = state.settings.contains("priors") ? state.setting<std::vector<double>>("priors")
                                                       : std::vector<double>()}};
}

State Classifier::state() const {
  State state;
  statistics_.save(state);
  state.settings["smoothing"] = fmt::format("{}", estimation_.smoothing);
  state.settings["variance-floor"] = fmt::format("{}", estimation_.variance_floor);
  if (!estimation_.priors.empty()) state.settings["priors"] = fmt::format("{}", fmt::join(estimation_.priors, ","));
  return state;
}

void Classifier::log_joint(Inputs inputs, RowList rows, MatrixView<double> scores) const {
  const size_t classes = statistics_.classes();
  for (size_t r = 0; r < rows.size(); ++r) std::ranges::copy(start_, scores.row(r));
  for (size_t i = 0; i < likelihoods_.size(); ++i) {
    const Term& term = statistics_.terms()[i];
    const Likelihood& likelihood = likelihoods_[i];
    for_each_tile(term, inputs, rows, [&](const Tile& tile) {
      const MatrixView<double> out = scores.slice_rows(tile.first, tile.rows);
      if (tile.entries) {
        kernels::add_looked_up(*tile.entries, tile.entry_rows,
                               {likelihood.weights_by_cell.data(), likelihood.weights.cols(), classes}, out);
      } else if (term.distribution == Distribution::gaussian) {
        kernels::subtract_squares(tile.dense, tile.has_missing, likelihood.scales.view(), likelihood.shifts.view(),
                                  out);
      } else {
        kernels::add_products(tile.dense, likelihood.weights.view(), out);
      }
      for (const Tile::Gap& gap : tile.gaps) {
        for (size_t k = 0; k < classes; ++k) out(gap.row, k) -= likelihood.constants(k, gap.feature);
      }
    });
  }
}

void Classifier::predict(Inputs inputs, RowList rows, MatrixView<float> out) const {
  Matrix<double> scores = kernels::padded_doubles(rows.size(), statistics_.classes());
  log_joint(inputs, rows, scores.view());
  // Only differences from the best score need to fit a float. A value too far out for any class leaves a tie.
  for (size_t r = 0; r < rows.size(); ++r) {
    const std::span<const double> row = scores.view()[r];
    double best = std::numeric_limits<double>::lowest();
    for (const double score : row) best = std::max(best, score);
    for (size_t k = 0; k < row.size(); ++k) out(r, k) = static_cast<float>(std::max(kLeastScore, row[k] - best));
  }
  kernels::softmax(out.slice_rows(0, rows.size()));
}

void Classifier::weigh_evidence(Inputs inputs, std::uint32_t row, size_t chosen, size_t rival,
                                FunctionRef<void(const Slice&, double)> visit) const {
  for (size_t i = 0; i < likelihoods_.size(); ++i) {
    const Term& term = statistics_.terms()[i];
    const Likelihood& of = likelihoods_[i];
    const auto weigh = [&](size_t k, size_t cell, double x) {
      const double constant = of.constants.rows() > 0 ? of.constants(k, cell) : 0;
      if (term.distribution != Distribution::gaussian) return constant + x * of.weights(k, cell);
      return constant - std::pow(x * of.scales(k, cell) + of.shifts(k, cell), 2);
    };
    ColumnFinder columns(term);
    const auto report = [&](size_t feature, size_t cell, double x) {
      visit(columns[feature], weigh(chosen, cell, x) - weigh(rival, cell, x));
    };
    for_each_tile(term, inputs, {&row, 1}, [&](const Tile& tile) {
      if (!tile.entries) {
        auto gap = tile.gaps.begin();
        for (size_t feature = 0; feature < tile.dense.cols; ++feature) {
          const bool is_gap = gap != tile.gaps.end() && gap->feature == feature;
          if (is_gap) {
            ++gap;
          } else {
            report(feature, feature, tile.dense(0, feature));
          }
        }
        return;
      }
      const SparseView& in = *tile.entries;
      for (size_t entry = in.offsets[tile.entry_rows[0]]; entry < in.offsets[tile.entry_rows[0] + 1]; ++entry) {
        const size_t cell = in.indices[entry];
        const size_t feature =
            term.has_values() ? std::ranges::upper_bound(term.starts, cell) - term.starts.begin() - 1 : cell;
        report(feature, cell, in.values[entry]);
      }
    });
  }
}

}  // namespace spinet::bayes
