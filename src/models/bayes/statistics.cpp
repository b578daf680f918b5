#include "models/bayes/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/archive.h"
#include "core/errors.h"
#include "core/threads.h"
#include "kernels/likelihood.h"

namespace spinet::bayes {
namespace {

constexpr std::array kSumMatrices{&TermSums::counts, &TermSums::gaps, &TermSums::means, &TermSums::squares};
constexpr double kMostCodes = 65536;

TermSums sum_rows(const Term& term, const Batch& batch, RowList rows, size_t classes) {
  TermSums sums(term, classes);
  const bool is_gaussian = term.distribution == Distribution::gaussian;
  Matrix<double> deviations = kernels::padded_doubles(is_gaussian ? classes : 0, term.cells());
  std::vector<std::int32_t> labels;
  std::vector<double> weights;
  for_each_tile(term, batch.inputs, rows, [&](const Tile& tile) {
    labels.resize(tile.rows);
    weights.resize(tile.rows);
    for (size_t r = 0; r < tile.rows; ++r) {
      labels[r] = batch.classes[rows[tile.first + r]];
      weights[r] = batch.weight(rows[tile.first + r]);
    }
    if (is_gaussian) {
      return kernels::add_moments(tile.dense, {labels.data(), weights.data()},
                                  {sums.counts.view(), sums.means.view(), deviations.view(), sums.squares.view()});
    }
    for (const Tile::Gap& gap : tile.gaps) sums.gaps(labels[gap.row], gap.feature) += weights[gap.row];
    if (!tile.entries) return kernels::add_to_classes(tile.dense, {labels.data(), weights.data()}, sums.counts.view());
    const SparseView& in = *tile.entries;
    for (size_t r = 0; r < tile.rows; ++r) {
      double* counts = sums.counts.row(labels[r]);
      const double weight = weights[r];
      for (size_t i = in.offsets[tile.entry_rows[r]], end = in.offsets[tile.entry_rows[r] + 1]; i < end; ++i) {
        counts[in.indices[i]] += weight * in.values[i];
      }
    }
  });
  for (size_t k = 0; k < deviations.rows(); ++k) {
    for (size_t c = 0; c < deviations.cols(); ++c) {
      const double offset = sums.counts(k, c) > 0 ? deviations(k, c) / sums.counts(k, c) : 0;
      sums.means(k, c) += offset;
      sums.squares(k, c) = std::max(sums.squares(k, c) - offset * deviations(k, c), 0.0);
    }
  }
  return sums;
}

/// Means and squares combine as in Chan, Golub and LeVeque (1979).
void merge_sums(TermSums& into, const TermSums& from) {
  for (size_t k = 0; k < into.counts.rows(); ++k) {
    for (size_t c = 0; c < into.means.cols(); ++c) {
      if (from.counts(k, c) == 0) continue;
      const double before = into.counts(k, c);
      const double share = from.counts(k, c) / (before + from.counts(k, c));
      const double distance = from.means(k, c) - into.means(k, c);
      into.means(k, c) = before == 0 ? from.means(k, c) : into.means(k, c) + share * distance;
      into.squares(k, c) += from.squares(k, c) + before * share * distance * distance;
    }
    for (size_t c = 0; c < into.counts.cols(); ++c) into.counts(k, c) += from.counts(k, c);
    for (size_t c = 0; c < into.gaps.cols(); ++c) into.gaps(k, c) += from.gaps(k, c);
  }
}

/// Parts are worth their own sums where they read much more than those hold. Their number never depends on the threads.
size_t count_parts(const Term& term, const Batch& batch, size_t classes) {
  constexpr size_t kMostParts = 32;
  constexpr size_t kLeastWork = size_t{1} << 17;
  size_t per_row = term.features();
  if (const auto* sparse = std::get_if<SparseView>(&batch.inputs[term.slices[0].input].values); sparse != nullptr) {
    if (term.distribution >= Distribution::bernoulli) {
      per_row = 1 + (sparse->offsets[sparse->rows] - sparse->offsets[0]) / std::max<size_t>(sparse->rows, 1);
    }
  }
  return std::clamp<size_t>(per_row * batch.rows.size() / (kLeastWork + 16 * classes * term.cells()), 1, kMostParts);
}

/// How many categories each feature needs. Numbers are codes themselves, as in scikit-learn's CategoricalNB.
std::vector<size_t> count_categories(const Term& term, const Batch& batch) {
  std::vector<size_t> needed;
  for (const Slice& slice : term.slices) {
    const Input& input = batch.inputs[slice.input];
    const size_t start = needed.size();
    needed.resize(start + slice.count, input.categories);
    if (input.kind == Input::Kind::codes) continue;
    for_each_raw_tile({&slice, 1}, batch.inputs, batch.rows, [&](size_t /*first*/, MatrixView<double> values) {
      for (size_t r = 0; r < values.rows; ++r) {
        for (size_t c = 0; c < values.cols; ++c) {
          const double value = values(r, c);
          if (!std::isfinite(value)) continue;
          if (value < 0 || value >= kMostCodes || value != std::floor(value)) {
            refuse(
                "as categorical codes, the numbers of '{}' must be whole and from 0 to {}, but one is {}; "
                "--categories takes any values",
                input.name, kMostCodes - 1, value);
          }
          needed[start + c] = std::max(needed[start + c], static_cast<size_t>(value) + 1);
        }
      }
    });
  }
  return needed;
}

}  // namespace

TermSums::TermSums(const Term& term, size_t classes) : counts(kernels::padded_doubles(classes, term.cells())) {
  if (term.distribution == Distribution::bernoulli) gaps = counts;
  if (term.distribution == Distribution::gaussian) means = squares = counts;
}

Statistics::Statistics(std::vector<Term> terms, size_t classes) : terms_(std::move(terms)), class_weights_(classes) {
  sums_.reserve(terms_.size());
  for (const Term& term : terms_) sums_.emplace_back(term, classes);
}

void Statistics::make_room(size_t index, std::span<const size_t> categories, size_t words) {
  const Term& old = terms_[index];
  Term term = old;
  term.slices[0].count = std::max(term.slices[0].count, words);
  for (size_t i = 0; i < categories.size(); ++i) {
    term.starts[i + 1] = term.starts[i] + std::max(categories[i], old.starts[i + 1] - old.starts[i]);
  }
  if (term == old) return;
  TermSums sums(term, classes());
  for (const auto matrix : kSumMatrices) {
    const Matrix<double>& from = sums_[index].*matrix;
    for (size_t k = 0; k < from.rows(); ++k) {
      double* to = (sums.*matrix).row(k);
      if (!term.has_values()) std::copy_n(from.row(k), from.cols(), to);
      for (size_t i = 0; i + 1 < old.starts.size(); ++i) {
        std::copy(from.row(k) + old.starts[i], from.row(k) + old.starts[i + 1], to + term.starts[i]);
      }
    }
  }
  terms_[index] = std::move(term);
  sums_[index] = std::move(sums);
}

void Statistics::add(const Batch& batch) {
  const bool is_first = std::ranges::all_of(class_weights_, [](double weight) { return weight == 0; });
  for (size_t i = 0; i < terms_.size(); ++i) {
    const Term& term = terms_[i];
    const Input& input = batch.inputs[term.slices[0].input];
    make_room(i, term.distribution == Distribution::categorical ? count_categories(term, batch) : std::vector<size_t>(),
              input.kind == Input::Kind::words ? input.cols() : 0);
    std::vector<std::optional<TermSums>> parts(count_parts(term, batch, classes()));
    parallel_for(parts.size(), [&](size_t part) {
      const size_t first = batch.rows.size() * part / parts.size();
      const size_t end = batch.rows.size() * (part + 1) / parts.size();
      parts[part] = sum_rows(term, batch, batch.rows.subspan(first, end - first), classes());
    });
    if (is_first) sums_[i] = std::move(*parts[0]);
    for (size_t part = is_first ? 1 : 0; part < parts.size(); ++part) merge_sums(sums_[i], *parts[part]);
    for (size_t k = 0; k < sums_[i].squares.rows(); ++k) {
      for (size_t c = 0; c < sums_[i].squares.cols(); ++c) {
        if (std::abs(sums_[i].means(k, c)) < 1e150 && sums_[i].squares(k, c) < 1e300) continue;
        refuse("the numbers of '{}' are too large to be squared; scale them down, or give --distribution binned",
               batch.inputs[ColumnFinder(term)[c].input].name);
      }
    }
  }
  for (const std::uint32_t row : batch.rows) class_weights_[batch.classes[row]] += batch.weight(row);
}

void Statistics::merge(Statistics other) {
  const auto match = [](Statistics& to, const Statistics& from, size_t i) {
    const Term& term = from.terms_[i];
    if (term.distribution != to.terms_[i].distribution || term.starts.size() != to.terms_[i].starts.size()) return;
    std::vector<size_t> categories;
    for (size_t f = 1; term.distribution == Distribution::categorical && f < term.starts.size(); ++f)
      categories.push_back(term.starts[f] - term.starts[f - 1]);
    to.make_room(i, categories, term.slices.size() == 1 && !term.has_values() ? term.slices[0].count : 0);
  };
  for (size_t i = 0; i < std::min(terms_.size(), other.terms_.size()); ++i) {
    match(*this, other, i);
    match(other, *this, i);
  }
  if (terms_ != other.terms_ || classes() != other.classes()) {
    refuse("naive Bayes models can be merged only if their columns, bins and classes are the same");
  }
  for (size_t i = 0; i < terms_.size(); ++i) merge_sums(sums_[i], other.sums_[i]);
  for (size_t k = 0; k < classes(); ++k) class_weights_[k] += other.class_weights_[k];
}

void transfer(Archive& archive, Statistics& statistics) {
  for (size_t i = 0; i < statistics.terms_.size(); ++i) {
    Term& term = statistics.terms_[i];
    archive(term.slices, term.starts);
    if (archive.reads()) statistics.sums_[i] = TermSums(term, statistics.classes());
    for (const auto matrix : kSumMatrices) archive(statistics.sums_[i].*matrix);
  }
  archive(statistics.class_weights_);
}

void Statistics::move_classes(std::span<const size_t> places, size_t classes) {
  Statistics moved(terms_, classes);
  for (size_t k = 0; k < places.size(); ++k) {
    moved.class_weights_[places[k]] = class_weights_[k];
    for (size_t i = 0; i < terms_.size(); ++i) {
      for (const auto matrix : kSumMatrices) {
        const Matrix<double>& from = sums_[i].*matrix;
        if (from.rows() > 0) std::copy_n(from.row(k), from.cols(), (moved.sums_[i].*matrix).row(places[k]));
      }
    }
  }
  *this = std::move(moved);
}

}  // namespace spinet::bayes
