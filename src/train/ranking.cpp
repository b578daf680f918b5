#include "train/ranking.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "core/threads.h"

namespace spinet {
namespace {

constexpr size_t kSortedAtOnce = 4;  // classes; each needs two copies of its entries
constexpr size_t kEntriesPerTask = 1 << 15;

constexpr std::uint32_t kHalfBits = std::bit_cast<std::uint32_t>(0.5F);
constexpr std::uint32_t kLeastGapBits = std::bit_cast<std::uint32_t>(0x1p-25F);  // below any 1 - p but 0
constexpr std::uint32_t kHighestPlace = 2 * kHalfBits - kLeastGapBits;

// A scale that is as fine near 1 as near 0, where confident models put most rows: that of p, then that of 1 - p.
std::uint32_t place_of_score(std::uint32_t bits) {
  if (bits <= kHalfBits) return bits;
  return 2 * kHalfBits - std::max(std::bit_cast<std::uint32_t>(1 - std::bit_cast<float>(bits)), kLeastGapBits);
}

void sort_by_radix(std::vector<std::uint32_t>& values) {
  constexpr int kBits = 11;
  constexpr std::uint32_t kMask = (1 << kBits) - 1;
  if (values.size() < kMask / 8) return std::sort(values.begin(), values.end());
  std::vector<std::uint32_t> other(values.size());
  for (int shift = 0; shift < 32; shift += kBits) {
    std::array<size_t, kMask + 1> starts{};
    for (const std::uint32_t value : values) ++starts[value >> shift & kMask];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), size_t{0});
    for (const std::uint32_t value : values) other[starts[value >> shift & kMask]++] = value;
    values.swap(other);
  }
}

/// Takes groups of equal scores, the lowest first.
class PairCount {
 public:
  void add(std::uint64_t outside, std::uint64_t inside) {
    wins_ += static_cast<double>(inside) * outside_;
    ties_ += static_cast<double>(inside) * static_cast<double>(outside);
    outside_ += static_cast<double>(outside);
    inside_ += static_cast<double>(inside);
  }
  Ranking::Area area() const { return {(wins_ + ties_ / 2) / inside_ / outside_, ties_ / 2 / inside_ / outside_}; }

 private:
  double wins_ = 0;
  double ties_ = 0;
  double outside_ = 0;
  double inside_ = 0;
};

}  // namespace

// The histograms take a quarter of the memory at most, since they are filled while the scores are still held.
Ranking::Ranking(size_t classes, size_t memory)
    : first_class_(classes == 2 ? 1 : 0),
      scored_(classes - first_class_),
      most_rows_(memory / sizeof(std::uint32_t) /
                 (scored_ + std::max(2 * std::min(scored_, kSortedAtOnce), scored_ / 3))) {
  constexpr size_t kFewestBins = 256;
  constexpr size_t kMostBins = 1 << 20;
  const size_t room = std::clamp(memory / 4 / scored_ / (2 * sizeof(std::uint64_t)), kFewestBins, kMostBins);
  while ((bins_ = (kHighestPlace >> bin_shift_) + 1) > room) ++bin_shift_;
}

void Ranking::add(MatrixView<const float> probabilities, size_t first, std::span<const std::int32_t> truth,
                  RowList rows) {
  if (rows.empty()) return;
  Entries entries(scored_ * rows.size());
  constexpr size_t kRowsAtOnce = 64;  // so that both the rows read and the columns written stay in the cache
  parallel_blocks(rows.size(), std::max(kRowsAtOnce, kEntriesPerTask / scored_), [&](size_t start, size_t count) {
    for (size_t k = 0; k < scored_; ++k) {
      const auto label = static_cast<std::int32_t>(first_class_ + k);
      for (size_t i = start; i < start + count; ++i) {
        const float p = probabilities(rows[i] - first, label);
        const auto bits = std::bit_cast<std::uint32_t>(p > 0 ? std::min(p, 1.0F) : 0.0F);
        entries[k * rows.size() + i] = bits << 1 | (truth[rows[i]] == label ? 1 : 0);
      }
    }
  });
  rows_ += rows.size();
  kept_.push_back(std::move(entries));
  if (rows_ <= most_rows_) return;
  counts_.resize(scored_ * bins_ * 2);
  for (; !kept_.empty(); kept_.pop_back()) count(kept_.back());
}

void Ranking::count(const Entries& entries) {
  const size_t rows = entries.size() / scored_;
  parallel_blocks(scored_, kEntriesPerTask / rows + 1, [&](size_t first, size_t classes) {
    for (size_t k = first; k < first + classes; ++k) {
      std::uint64_t* counts = &counts_[k * bins_ * 2];
      for (const std::uint32_t entry : std::span(entries).subspan(k * rows, rows))
        ++counts[(place_of_score(entry >> 1) >> bin_shift_) * 2 + (entry & 1)];
    }
  });
}

Ranking::Area Ranking::exact_area(size_t scored) const {
  std::vector<std::uint32_t> all;
  all.reserve(rows_);
  for (const Entries& entries : kept_) {
    const auto own = std::span(entries).subspan(entries.size() / scored_ * scored, entries.size() / scored_);
    all.insert(all.end(), own.begin(), own.end());
  }
  sort_by_radix(all);
  PairCount pairs;
  for (size_t start = 0, end = 0; start < all.size(); start = end) {
    size_t inside = 0;
    for (; end < all.size() && all[end] >> 1 == all[start] >> 1; ++end) inside += all[end] & 1;
    pairs.add(end - start - inside, inside);
  }
  return {pairs.area().value};
}

Ranking::Area Ranking::binned_area(size_t scored) const {
  PairCount pairs;
  for (size_t bin = scored * bins_; bin < (scored + 1) * bins_; ++bin)
    pairs.add(counts_[2 * bin], counts_[2 * bin + 1]);
  return pairs.area();
}

Ranking::Area Ranking::mean_area(std::span<const size_t> labels) const {
  constexpr size_t kFewRows = 1 << 16;
  std::vector<Area> areas(labels.size());
  const size_t tasks = rows_ < kFewRows ? labels.size() : std::min(labels.size(), kSortedAtOnce);
  parallel_for(tasks, [&](size_t task) {
    for (size_t i = task; i < labels.size(); i += tasks)
      areas[i] = is_exact() ? exact_area(labels[i] - first_class_) : binned_area(labels[i] - first_class_);
  });
  Area mean;
  for (const Area& area : areas) {
    mean.value += area.value / static_cast<double>(areas.size());
    mean.doubt += area.doubt / static_cast<double>(areas.size());
  }
  return mean;
}

}  // namespace spinet
