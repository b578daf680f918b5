#include "models/bayes/choose.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "core/threads.h"

namespace spinet::bayes {
namespace {

constexpr size_t kRowsTested = 2048;
constexpr size_t kRowsForEdges = 16384;
constexpr size_t kCellsForEdges = size_t{1} << 18;
constexpr size_t kMostBins = 32;
/// A block that is sparse and wider than this is not looked at column by column.
constexpr size_t kWideBlock = 256;

struct Observation {
  double value;
  float weight;
  std::int32_t label;
};

/// Calls `task(i, observations)` for each of `columns`, in parallel.
void for_each_sampled(const Batch& batch, std::span<const Slice> columns, const Sample& drawn, size_t most_rows,
                      FunctionRef<void(size_t, std::vector<Observation>&)> task) {
  constexpr size_t kColumnsTogether = 16;  // a cache line of a block's row
  const RowList sample = RowList(drawn.rows).first(std::min(most_rows, drawn.rows.size()));
  parallel_blocks(columns.size(), kColumnsTogether, [&](size_t start, size_t count) {
    std::vector<std::vector<Observation>> observed(count);
    for (auto& column : observed) column.reserve(sample.size());
    for_each_raw_tile(
        columns.subspan(start, count), batch.inputs, sample, [&](size_t first, MatrixView<double> values) {
          for (size_t r = 0; r < values.rows; ++r) {
            const std::uint32_t row = sample[first + r];
            const auto weight = static_cast<float>(batch.weight(row) * static_cast<double>(drawn.copies[first + r]));
            for (size_t c = 0; c < count && weight > 0; ++c) {
              if (std::isfinite(values(r, c))) observed[c].push_back({values(r, c), weight, batch.classes[row]});
            }
          }
        });
    for (size_t c = 0; c < count; ++c) task(start + c, observed[c]);
  });
}

/// A G-test of each class's standard scores against the normal curve. The misfit must be both certain and large.
bool is_far_from_normal(std::span<const Observation> observations, size_t classes) {
  constexpr size_t kSteps = 12;  // half a standard deviation each
  constexpr double kNatsPerRow = 0.05;
  static const auto normal_shares = [] {
    const auto below = [](size_t step) { return std::erfc((3 - 0.5 * step) / std::numbers::sqrt2) / 2; };
    std::array<double, kSteps> shares{};
    for (size_t i = 0; i < kSteps; ++i) shares[i] = (i + 1 == kSteps ? 1 : below(i + 1)) - (i == 0 ? 0 : below(i));
    return shares;
  }();
  struct Shape {
    double weight = 0, mean = 0, squares = 0, steps_per_unit = 0;
    std::array<double, kSteps> histogram{};
  };
  std::vector<Shape> shapes(classes);
  for (const Observation& o : observations) {
    shapes[o.label].weight += o.weight;
    shapes[o.label].mean += o.weight * o.value;
  }
  for (Shape& shape : shapes) shape.mean /= shape.weight;
  for (const Observation& o : observations)
    shapes[o.label].squares += o.weight * std::pow(o.value - shapes[o.label].mean, 2);
  for (Shape& shape : shapes) shape.steps_per_unit = 2 / std::sqrt(shape.squares / shape.weight);
  for (const Observation& o : observations) {
    Shape& shape = shapes[o.label];
    // The offset keeps round scores such as 0 and 1 off the edges, where rounding would pick their side.
    const double step = (o.value - shape.mean) * shape.steps_per_unit + kSteps / 2.0 + 1e-6;
    shape.histogram[static_cast<size_t>(step > 0 ? std::min(step, kSteps - 1.0) : 0)] += o.weight;
  }
  double misfit = 0;
  double weight = 0;
  double chance = 0;  // the mean misfit of normal data, and its variance too
  for (const Shape& shape : shapes) {
    if (shape.weight < 5) continue;
    for (size_t i = 0; i < kSteps; ++i) {
      if (const double count = shape.histogram[i]; count > 0)
        misfit += count * std::log(count / shape.weight / normal_shares[i]);
    }
    weight += shape.weight;
    chance += (kSteps - 3) / 2.0;
  }
  return misfit - chance > std::max(kNatsPerRow * weight, 4 * std::sqrt(chance));
}

/// Upper edges of bins of about equal weight. A value that fills a bin gets one to itself.
std::vector<double> find_edges(std::vector<Observation>& observations, size_t bins) {
  std::ranges::sort(observations, {}, &Observation::value);
  std::vector<std::pair<double, double>> values;  // with their weights
  double left = 0;
  for (const Observation& o : observations) {
    if (values.empty() || values.back().first != o.value) values.emplace_back(o.value, 0);
    values.back().second += o.weight;
    left += o.weight;
  }
  std::vector<double> edges;
  double filled = 0;
  for (size_t i = 0; i + 1 < values.size() && edges.size() + 1 < bins; ++i) {
    filled += values[i].second;
    const size_t open = bins - edges.size();
    if (filled + values[i + 1].second / 2 < left / static_cast<double>(open) && values.size() - i > open) continue;
    // Just off the middle, where a later value may well lie: rounding must not pick its side.
    edges.push_back(values[i].first * 0.500001 + values[i + 1].first * 0.499999);
    left -= filled;
    filled = 0;
  }
  edges.push_back(0);
  return edges;
}

/// Pixels and sparse counts are one draw of many events. Other blocks are tables, whose columns choose for themselves.
std::optional<Distribution> distribution_of_block(const Input& input, RowList rows) {
  const auto* sparse = std::get_if<SparseView>(&input.values);
  bool binary = true;
  bool negative = false;
  const auto look_at = [&](double value) {
    binary = binary && (value == 0 || value == 1);
    negative = negative || value < 0;
  };
  if (sparse != nullptr) {
    std::for_each(sparse->values + sparse->offsets[0], sparse->values + sparse->offsets[sparse->rows], look_at);
    if (binary) return Distribution::bernoulli;
    if (!negative && sparse->cols > kWideBlock) return Distribution::multinomial;
    return sparse->cols > kWideBlock ? std::optional(Distribution::gaussian) : std::nullopt;
  }
  const auto* bytes = std::get_if<MatrixView<const std::uint8_t>>(&input.values);
  if (bytes == nullptr) return std::nullopt;
  const auto holds_bits = [&](size_t row) {
    return std::reduce(bytes->row(row), bytes->row(row) + bytes->cols, 0, std::bit_or()) <= 1;
  };
  binary = std::ranges::all_of(rows, holds_bits);
  return binary ? Distribution::bernoulli : Distribution::multinomial;
}

std::optional<Distribution> usual_distribution(const Input& input, RowList rows) {
  switch (input.kind) {
    case Input::Kind::flags:
      return Distribution::bernoulli;
    case Input::Kind::codes:
      return Distribution::categorical;
    case Input::Kind::words:
      return Distribution::multinomial;
    case Input::Kind::numbers:
      break;
  }
  return distribution_of_block(input, rows);
}

void add_edges(Term& term, const Batch& batch, const Sample& sample, size_t bins) {
  std::vector<Slice> columns;
  for (const Slice& slice : term.slices) {
    for (size_t c = 0; c < slice.count; ++c) columns.push_back({slice.input, slice.first + c, 1});
  }
  std::vector<std::vector<double>> edges(columns.size());
  for_each_sampled(batch, columns, sample, sample.rows.size(),
                   [&](size_t i, std::vector<Observation>& observed) { edges[i] = find_edges(observed, bins); });
  term.starts = {0};
  for (const std::vector<double>& of_column : edges) {
    term.edges.insert(term.edges.end(), of_column.begin(), of_column.end());
    term.starts.push_back(term.edges.size());
  }
}

}  // namespace

bool can_take(Input::Kind kind, Distribution distribution) {
  if (kind == Input::Kind::codes) return distribution == Distribution::categorical;
  return kind != Input::Kind::words || distribution >= Distribution::bernoulli;
}

std::vector<Term> choose_terms(const Batch& batch, size_t classes, const Wishes& wishes, double weight,
                               FunctionRef<Sample(size_t)> draw) {
  size_t cols = 1;
  for (const Input& input : batch.inputs) cols += input.kind == Input::Kind::words ? 0 : input.cols();
  std::optional<Sample> drawn;
  const auto sample = [&]() -> const Sample& {
    return drawn ? *drawn : drawn.emplace(draw(std::clamp(kCellsForEdges / cols, kRowsTested, kRowsForEdges)));
  };
  std::vector<Term> terms;
  std::map<std::pair<Distribution, double>, size_t> shared;
  // Columns of one distribution share a term. A text or a sparse block has its own, and so stays sparse.
  const auto place = [&](const Slice& slice, Distribution distribution, bool alone) {
    const bool has_threshold =
        distribution == Distribution::bernoulli && batch.inputs[slice.input].kind != Input::Kind::flags;
    const double threshold = has_threshold ? wishes.threshold : 0;
    const size_t index =
        alone ? terms.size() : shared.try_emplace({distribution, threshold}, terms.size()).first->second;
    if (index == terms.size()) terms.push_back({.distribution = distribution, .threshold = threshold});
    std::vector<Slice>& slices = terms[index].slices;
    if (!slices.empty() && slices.back().input == slice.input &&
        slices.back().first + slices.back().count == slice.first) {
      slices.back().count += slice.count;
    } else {
      slices.push_back(slice);
    }
  };

  std::vector<Slice> open;
  for (size_t i = 0; i < batch.inputs.size(); ++i) {
    const Input& input = batch.inputs[i];
    auto distribution = wishes.distributions.empty() ? std::nullopt : wishes.distributions[i];
    if (!distribution) distribution = usual_distribution(input, batch.rows);
    if (distribution) place({i, 0, input.cols()}, *distribution, std::holds_alternative<SparseView>(input.values));
    for (size_t c = 0; c < input.cols() && !distribution; ++c) open.push_back({i, c, 1});
  }
  std::vector<Distribution> chosen(open.size());
  const auto choose = [&](size_t i, std::vector<Observation>& observed) {
    chosen[i] = is_far_from_normal(observed, classes) ? Distribution::binned : Distribution::gaussian;
  };
  if (!open.empty()) for_each_sampled(batch, open, sample(), kRowsTested, choose);
  for (size_t i = 0; i < open.size(); ++i) place(open[i], chosen[i], false);

  // Rice's rule, for the rows of one class.
  const auto bins = static_cast<size_t>(std::clamp(2 * std::cbrt(weight / classes), 4.0, double{kMostBins}));
  for (Term& term : terms) {
    if (term.distribution == Distribution::binned) add_edges(term, batch, sample(), wishes.bins.value_or(bins));
    if (term.distribution == Distribution::categorical)
      term.starts.resize(term.features() + 1);  // cells come with data
  }
  return terms;
}

}  // namespace spinet::bayes
