#include "stream/row_stream.h"

#include <algorithm>
#include <utility>

#include "core/archive.h"
#include "core/errors.h"
#include "data/column_lookup.h"
#include "data/levels.h"
#include "data/target.h"
#include "stream/packed_table.h"
#include "stream/row_hash.h"

namespace spinet {

void RowStream::add(const Table& batch, FindLabels find_labels) {
  if (batches_.empty()) label_column_ = find_labels(batch);
  const std::vector<std::uint64_t> hashes = hash_rows(batch, seed_);
  sampler_.add(batch, hashes);
  note_labels(batch);
  batches_.push_back(file_.append(pack_table(batch)));
  rows_ += batch.rows();
  block_cols_ = std::max(block_cols_, batch.block.cols());
  fingerprint_ = fingerprint_of(hashes, fingerprint_);
}

Table RowStream::label_table(const Table& table) const {
  return {.columns = {require_column(table, label_column_, "--target")},
          .source = table.source,
          .layout = table.layout,
          .lines = table.lines,
          .files = table.files};
}

// Past the limit of classes, further values would change no decision.
void RowStream::note_labels(const Table& table) {
  constexpr size_t kEnough = kMaxClasses + 100;
  if (label_column_.empty() || table.rows() == 0 || known_labels_.size() > kEnough) return;
  Column storage;
  const Column& text = as_text(require_column(table, label_column_, "--target"), storage);
  std::vector<bool> is_met(text.levels.size());
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < text.codes.size() && known_labels_.size() <= kEnough; ++row) {
    const std::int32_t level = text.codes[row];
    if (level == Column::kEmpty || is_met[level]) continue;
    is_met[level] = true;
    if (known_labels_.insert(text.levels[level]).second) rows.push_back(row);
  }
  if (!rows.empty()) label_rows_.add(label_table(table), rows);
}

void RowStream::merge_over(Ranks& ranks) {
  const std::string own = pack(rows_, block_cols_, fingerprint_, pack_table(std::exchange(label_rows_, {}).finish()));
  known_labels_.clear();
  rows_ = fingerprint_ = 0;
  for (const std::string& message : ranks.gather(own)) {
    size_t rows = 0;
    size_t block_cols = 0;
    std::uint64_t fingerprint = 0;
    std::string labels;
    unpack(message, rows, block_cols, fingerprint, labels);
    rows_ += rows;
    block_cols_ = std::max(block_cols_, block_cols);
    fingerprint_ = fingerprint_of({&fingerprint, 1}, fingerprint_);
    note_labels(unpack_table(labels));
  }
}

void RowStream::finish(const std::string& source, FindLabels find_labels, Ranks* ranks) {
  sample_ = std::move(sampler_).finish(ranks);
  sample_.table.source = source;
  if (sample_.table.rows() == 0) refuse("{} has no rows to learn from", source);
  label_column_ = find_labels(sample_.table);
  if (ranks != nullptr) merge_over(*ranks);
  if (auto* sparse = std::get_if<SparseView>(&sample_.table.block.values)) {  // it may have missed the highest index
    sparse->cols = sample_.table.layout.block_cols = block_cols_;
  }
  if (label_column_.empty()) return;
  TableBuilder labels;
  labels.add(label_table(sample_.table));
  if (sample_.table.rows() < rows_) labels.add(std::move(label_rows_).finish());
  labels_ = std::move(labels).finish();
  labels_.block.shape = sample_.table.block.shape;  // the labels of images are classes
  known_labels_ = {};
}

void RowStream::for_each_batch(std::string_view activity, const Run& run, FunctionRef<void(const Table&)> visit) const {
  std::string buffer;
  for (const ScratchFile::Extent& batch : batches_) {
    if (run.stop_requested()) throw Error("interrupted before training began; no model was saved");
    visit(unpack_table(file_.read(batch, buffer)));
    const double done = static_cast<double>(batch.offset + batch.size) / static_cast<double>(file_.size());
    if (run.on_progress && batches_.size() > 1) run.on_progress({done, std::string(activity)});
  }
}

}  // namespace spinet
