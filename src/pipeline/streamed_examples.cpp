#include "pipeline/streamed_examples.h"

#include <algorithm>
#include <utility>

#include "core/archive.h"
#include "core/errors.h"
#include "core/rank_place.h"
#include "core/threads.h"
#include "stream/row_stream.h"
#include "stream/shared_notices.h"

namespace spinet {
namespace {

constexpr size_t kWindowBytes = size_t{8} << 20;
constexpr size_t kHeldOutBytes = size_t{4} << 20;
constexpr size_t kPagesInWindow = 256;
constexpr size_t kMostPages = size_t{1} << 19;  // their index stays in memory

Table take_opening(const Table& sample, RowList rows) {
  constexpr size_t kBytes = size_t{1} << 20;
  const size_t count = kBytes / (8 * sample.columns.size() + row_bytes(sample.block, 0));
  return take_rows(sample, rows.first(std::min(std::clamp<size_t>(count, 64, 4096), rows.size())));
}

LabelledFrame bind_opening(const Pipeline& pipeline, const Table& table, const TrainOptions& options,
                           const TrainingData& training) {
  TargetBinder binder(pipeline.target, options.columns.weight);
  return {spinet::bind(pipeline.schema, table, {}), training_targets(binder, table, options, training.class_factors)};
}

/// The memory that an example takes in a window, on average.
size_t bytes_per_example(const Examples& examples) {
  constexpr size_t kBookkeeping = 32;
  const Features& features = examples.features;
  const size_t dense = std::visit([](const auto& view) { return view[0].size_bytes(); }, features.dense);
  const size_t entries = features.sparse.cols == 0 ? 0 : features.sparse.offsets[features.rows] / features.rows;
  return kBookkeeping + dense + 8 * entries + 4 * examples.answers.values.cols;
}

}  // namespace

StreamedExamples::StreamedExamples(const TrainingInput& input, const TrainingData& training, const Pipeline& pipeline,
                                   const ExampleCoding& coding, FitJob& job)
    : job_(job),
      opening_table_(take_opening(input.table, training.fitted)),
      opening_rows_(bind_opening(pipeline, opening_table_, job.options, training)),
      opening_(opening_rows_, coding, EncodedTable::Form::expanded, training.mean_weight),
      cache_(job.run.ranks),
      window_(opening_.examples(), coding.encoder),
      held_out_(opening_.examples(), coding.encoder),
      splits_(training.splits.size()) {
  const ColumnOptions& columns = job.options.columns;
  const size_t rows = job.history.rows;
  const Sizes sizes = choose_sizes(rows);
  double share = training.validation_share;
  if (columns.split_by.empty() && columns.order_by.empty()) {  // rows that would not be validated on may as well train
    share = std::min(share, static_cast<double>(sizes.held_out) / static_cast<double>(rows * training.held_out_parts));
  }
  Holdout holdout(input.table, training.fitted, columns, training.held_out_parts, share, job.run.seed);
  parts_ = holdout.count();
  job.train = opening_.examples();
  job.folds.assign(splits_.size(), {.train = opening_.rows()});
  set_validation(fill_cache(input, training, pipeline, coding, holdout, sizes));
  set_feed(sizes);
}

StreamedExamples::Sizes StreamedExamples::choose_sizes(size_t rows) const {
  constexpr size_t kFewestPages = 64;
  constexpr size_t kFewestHeldOut = 256;
  const size_t bytes = bytes_per_example(opening_.examples());
  const size_t own_rows = rows / count_among(job_.run.ranks);
  const size_t window = kWindowBytes / bytes;
  const size_t page = std::max({size_t{1}, std::min(window, own_rows) / kPagesInWindow, own_rows / kMostPages});
  return {.window = std::max(window, kFewestPages * page),
          .page = page,
          .held_out = std::max(kHeldOutBytes / bytes, kFewestHeldOut)};
}

std::vector<std::string> StreamedExamples::fill_cache(const TrainingInput& input, const TrainingData& training,
                                                      const Pipeline& pipeline, const ExampleCoding& coding,
                                                      Holdout& holdout, const Sizes& sizes) {
  const Run& run = job_.run;
  const double validated =
      static_cast<double>(sizes.held_out) / (holdout.share() * static_cast<double>(job_.history.rows));
  Random random = Random(run.seed, "split").fork(index_among(run.ranks));
  std::vector<std::string> held_out;
  const auto add_batch = [&](const Table& batch, const LabelledFrame& data) {
    const EncodedTable encoded(data, coding, EncodedTable::Form::compact, training.mean_weight);
    const RowList rows = encoded.rows();
    const std::vector<Part> parts = holdout.parts_of(batch, random.fork(random.bits()));
    std::vector<std::string> pages(ceil_div(rows.size(), sizes.page));
    parallel_for(pages.size(), [&](size_t i) {
      const size_t first = rows.size() * i / pages.size();
      pages[i] =
          write_page(encoded.examples(), parts, rows.subspan(first, rows.size() * (i + 1) / pages.size() - first));
    });
    cache_.add(std::move(pages));
    std::vector<std::uint32_t> chosen;
    for (const std::uint32_t row : rows) {
      if (parts[row] != kNoPart && random.uniform() < validated) chosen.push_back(row);
    }
    if (!chosen.empty()) held_out.push_back(write_page(encoded.examples(), parts, chosen));
  };
  with_shared_notices(run, [&](const Run& own) {
    for_each_labelled_batch(input, training, pipeline, job_.options, own, add_batch);
    cache_.finish();  // before the notices go round, since other ranks may still be dealing pages
  });
  return held_out;
}

// Every rank validates on the rows of all, and so comes to the same decisions.
void StreamedExamples::set_validation(std::vector<std::string> pages) {
  if (job_.run.ranks != nullptr) {
    for (const std::string& message : job_.run.ranks->gather(pack(std::exchange(pages, {})))) {
      std::vector<std::string> theirs;
      unpack(message, theirs);
      std::ranges::move(theirs, std::back_inserter(pages));
    }
  }
  std::vector<PageSize> sizes(pages.size());
  std::ranges::transform(pages, sizes.begin(), size_of_page);
  held_out_.fill(sizes, [&](size_t i, std::string& /*buffer*/) -> std::string_view { return pages[i]; });
  job_.validation = held_out_.examples();
  job_.history.validation_rows = held_out_.parts().size();
  for (size_t fold = 0; fold < splits_.size(); ++fold) {
    for (std::uint32_t row = 0; row < held_out_.parts().size(); ++row) {
      if (held_out_.parts()[row] == part_of(fold)) splits_[fold].validation.push_back(row);
    }
    job_.folds[fold].validation = splits_[fold].validation;
  }
}

void StreamedExamples::set_feed(const Sizes& sizes) {
  Feed& feed = job_.feed;
  feed.ranks = job_.run.ranks;
  for (size_t fold = 0; fold < splits_.size(); ++fold) {
    job_.folds[fold].epoch_rows = cache_.rows() - cache_.rows_in(part_of(fold));
    if (job_.folds[fold].epoch_rows == 0) refuse("there are too few rows to share among {} ranks", feed.rank_count());
  }
  job_.rows = static_cast<size_t>(feed.sum(static_cast<double>(job_.folds[0].epoch_rows)));
  if (parts_ == 1) job_.history.rows = job_.rows;
  const auto own_rows = static_cast<size_t>(feed.largest(static_cast<double>(cache_.rows())));
  feed.windows = ceil_div(own_rows, sizes.window);
  feed.window_rows = ceil_div(own_rows, feed.windows);
  feed.load = [this](size_t epoch, size_t window) { load(epoch, window); };
}

void StreamedExamples::load(size_t epoch, size_t window) {
  const size_t windows = job_.feed.windows;
  if (std::exchange(is_loaded_, true) && windows == 1) return;
  const Random random(job_.run.seed, "pages");
  cache_.load(window_, windows, window, random.fork(epoch));
  cache_.prefetch(windows, (window + 1) % windows, random.fork(window + 1 < windows ? epoch : epoch + 1));
  job_.train = window_.examples();
  const std::span<const Part> parts = window_.parts();
  for (size_t fold = 0; fold < splits_.size(); ++fold) {
    std::vector<std::uint32_t>& rows = splits_[fold].train;
    rows.resize(parts.size());
    size_t count = 0;
    const Part held = part_of(fold);
    for (std::uint32_t row = 0; row < parts.size(); ++row) {  // without a branch: a held row is overwritten
      rows[count] = row;
      count += parts[row] != held;
    }
    job_.folds[fold].train = RowList(rows).first(count);
  }
}

}  // namespace spinet
