#include "models/hopfield/rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/errors.h"
#include "core/threads.h"

namespace spinet::hopfield {
namespace {

using kernels::PackedMatrix;

constexpr size_t kRowsAtOnce = 256;

/// Half a memory is no result, so a stop ends in an error.
void report_storing(const Run& run, size_t done, size_t all, std::string_view what) {
  if (run.stop_requested()) throw Error("interrupted; nothing was stored");
  if (!run.on_progress) return;
  run.on_progress({static_cast<double>(done) / static_cast<double>(all), fmt::format("{} {}/{}", what, done, all)});
}

/// weights += factor * rows^T rows
void add_outer_products(MatrixView<const float> rows, double factor, PackedMatrix& weights) {
  for (size_t first = 0; first < rows.rows; first += kRowsAtOnce) {
    const MatrixView<const float> some = rows.slice_rows(first, std::min(kRowsAtOnce, rows.rows - first));
    step_weights(some, some, {.rate = static_cast<float>(-factor)}, weights);
  }
}

/// N times Hebb's weights: whole numbers.
PackedMatrix count_agreements(const Patterns& patterns, const Run& run) {
  PackedMatrix weights(patterns.pixels(), patterns.pixels());
  Matrix<float> signs = padded_matrix(kRowsAtOnce, patterns.pixels());
  for (size_t first = 0; first < patterns.size(); first += kRowsAtOnce) {
    report_storing(run, first, patterns.size(), "pattern");
    const size_t count = std::min(kRowsAtOnce, patterns.size() - first);
    for (size_t k = 0; k < count; ++k) spread_signs(patterns[first + k], signs.view()[k]);
    add_outer_products(signs.view().slice_rows(0, count), 1, weights);
  }
  return weights;
}

Net normalised(PackedMatrix counts, bool whole) {
  const double quantum = 1 / static_cast<double>(counts.rows());
  for (float& weight : counts.storage()) weight = static_cast<float>(weight * quantum);
  return round_weights(counts, {}, whole ? quantum : 0);
}

// Storkey (1997): w_ij += (x_i x_j - x_i h_ji - h_ij x_j) / N, where h_ij is the field on i without j.
// With u = x / 2 - h that is w <- (1 + 2 / N) w + (x u^T + u x^T) / N.
Net learn_storkey(const Patterns& patterns, const Run& run) {
  const size_t n = patterns.pixels();
  const float per_pixel = 1 / static_cast<float>(n);
  PackedMatrix weights(n, n);
  Matrix<float> storage = padded_matrix(3, n);
  const MatrixView<float> xux = storage.view();
  for (size_t k = 0; k < patterns.size(); ++k) {
    report_storing(run, k, patterns.size(), "pattern");
    spread_signs(patterns[k], xux[0]);
    spread_signs(patterns[k], xux[2]);
    kernels::forward(xux.slice_rows(0, 1), weights, {}, xux.slice_rows(1, 1));
    for (size_t i = 0; i < n; ++i) xux(1, i) = xux(0, i) / 2 - xux(1, i);
    step_weights(xux.slice_rows(0, 2), xux.slice_rows(1, 2), {.rate = -per_pixel, .shrink = 1 + 2 * per_pixel},
                 weights);
  }
  return round_weights(weights);
}

// Personnaz, Guyon and Dreyfus (1985): the projection onto the patterns' span, Q^T Q for an orthonormal basis Q.
// Gram-Schmidt done twice keeps Q orthogonal to rounding, and passes over a pattern that depends on earlier ones.
Net learn_projection(const Patterns& patterns, const Run& run) {
  constexpr double kDependent = 1e-9;  // of the squared length; rounding leaves about 1e-13
  const size_t n = patterns.pixels();
  const size_t most = std::min(n, patterns.size());
  Matrix<float> basis = padded_matrix(most, n);
  PackedMatrix columns(n, most);
  PackedMatrix negated(most, n);
  Matrix<float> parts = padded_matrix(1, most);
  size_t rank = 0;
  for (size_t k = 0; k < patterns.size() && rank < most; ++k) {
    report_storing(run, k, patterns.size(), "pattern");
    const MatrixView<float> rest = basis.view().slice_rows(rank, 1);
    spread_signs(patterns[k], rest[0]);
    for (int pass = 0; pass < 2; ++pass) {
      kernels::forward(rest, columns, {}, parts.view());
      kernels::forward(parts.view(), negated, rest, rest);
    }
    const double square = std::inner_product(rest.data, rest.data + n, rest.data, 0.0);
    if (square < kDependent * static_cast<double>(n)) continue;
    for (size_t i = 0; i < n; ++i) {
      rest(0, i) = *columns.at(i, rank) = static_cast<float>(rest(0, i) / std::sqrt(square));
      *negated.at(rank, i) = -rest(0, i);
    }
    ++rank;
  }
  PackedMatrix weights(n, n);
  // With the whole space spanned the projection is the identity, and only rounding stands off its diagonal.
  if (rank < n) add_outer_products(basis.view().slice_rows(0, rank), 1, weights);
  Net net = round_weights(weights);
  // A pattern's field is (1 - P_ii) times its own pixel, which is never opposed. Where it is 0, rounding must not flip.
  std::vector<std::int32_t> errors(patterns.size());
  parallel_for(errors.size(), [&](size_t k) { errors[k] = net.opposition(patterns[k]); });
  net.set_slack(std::ranges::max(errors));
  return net;
}

// Hopfield, Feinstein and Palmer (1983): settle from a random state, and weaken the state that is reached.
// The weights vanish after P / rate dreams; the default stops well short of that.
Net learn_unlearning(const Patterns& patterns, const Storage& storage, const Run& run) {
  const size_t n = patterns.pixels();
  const double rate = storage.learning_rate.value_or(0.02);
  const size_t dreams = storage.dreams.value_or(0.6 * static_cast<double>(std::min(patterns.size(), n)) / rate);
  const auto night = static_cast<size_t>(std::clamp(0.5 / rate, 1.0, 64.0));  // dreams that see the same weights
  PackedMatrix weights = count_agreements(patterns, run);
  Matrix<float> signs = padded_matrix(night, n);
  for (size_t first = 0; first < dreams; first += night) {
    report_storing(run, first, dreams, "dream");
    const Net net = round_weights(weights);
    const size_t count = std::min(night, dreams - first);
    parallel_for(count, [&](size_t k) {
      Random random = Random(run.seed, "dream").fork(first + k);
      std::vector<std::uint64_t> state(patterns.words());
      for (std::uint64_t& word : state) word = random.bits();
      clear_spare_bits(state, n);
      Fields fields = net.fields_of(state);
      net.settle({}, random, state, fields);
      spread_signs(state, signs.view()[k]);
    });
    add_outer_products(signs.view().slice_rows(0, count), -rate, weights);
  }
  return normalised(std::move(weights), false);
}

}  // namespace

void step_weights(MatrixView<const float> left, MatrixView<const float> right, const kernels::Step& step,
                  PackedMatrix& weights, kernels::Moments moments) {
  constexpr size_t kLeastTaskWork = 1 << 20;
  const size_t n = weights.rows();
  const size_t panels = ceil_div(kLeastTaskWork, n * weights.panel() * (left.rows + 8));
  parallel_blocks(n, panels * weights.panel(), [&](size_t first, size_t count) {
    for (size_t col = first; col < first + count; col += weights.panel()) {
      kernels::learn(left, right, {0, n, col}, {.weights = &weights, .moments = moments, .step = &step});
    }
  });
  for (size_t i = 0; i < n; ++i) *weights.at(i, i) = 0;
}

Net round_weights(const PackedMatrix& weights, std::span<const float> biases, double quantum) {
  constexpr double kQuanta = 4095;  // leaves room to add four rows in 16 bits
  // Sizes of floats compare as their bits do, with NaN on top.
  std::uint32_t largest_bits = 0;
  for (const float w : weights.storage()) largest_bits = std::max(largest_bits, std::bit_cast<std::uint32_t>(w) << 1);
  double largest = std::bit_cast<float>(largest_bits >> 1);
  if (!std::isfinite(largest)) refuse("the weights grew without bound: the rule cannot hold so many patterns");
  for (const float bias : biases) largest = std::max(largest, std::abs(bias) / 256.0);
  if (largest > quantum * Net::kMostQuanta || quantum == 0) quantum = largest > 0 ? largest / kQuanta : 1;
  return {{weights.row_major().data(), weights.rows(), weights.cols()}, biases, quantum};
}

Net learn_weights(const Patterns& patterns, const Storage& storage, const Run& run, History& history) {
  if (storage.rule == StorageRule::storkey) return learn_storkey(patterns, run);
  if (storage.rule == StorageRule::projection) return learn_projection(patterns, run);
  if (storage.rule == StorageRule::unlearning) return learn_unlearning(patterns, storage, run);
  if (storage.rule == StorageRule::margin) return learn_margins(patterns, storage, run, history);
  return normalised(count_agreements(patterns, run), true);
}

}  // namespace spinet::hopfield
