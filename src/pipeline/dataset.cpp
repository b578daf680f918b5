#include "spinet/dataset.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/memory.h"
#include "core/rank_place.h"
#include "core/threads.h"
#include "data/levels.h"
#include "pipeline/checkpoint.h"
#include "spinet/table_reader.h"
#include "stream/lost_zeros.h"
#include "stream/row_hash.h"
#include "stream/row_stream.h"
#include "stream/shared_notices.h"

namespace spinet {

struct Dataset::Contents {
  Table table;  ///< Unless there is a stream.
  std::unique_ptr<RowStream> stream;
  size_t rows = 0;
  Settings reading;
};

namespace {

using Paths = std::vector<std::filesystem::path>;

// Fixed, like every size in streaming, so that the model does not depend on the memory at hand.
constexpr size_t kBatchBytes = size_t{2} << 20;

/// About the memory that training on these rows takes: the table, its features and the lists of rows.
size_t footprint(const Table& table) {
  constexpr size_t kPerRow = 48;
  constexpr size_t kPerNumber = 36;
  constexpr size_t kPerCode = 20;
  constexpr size_t kPerSparseEntry = 32;
  constexpr size_t kLevelCopies = 4;
  constexpr size_t kWidestTable = 200;  // a wider block is used as it is
  const size_t rows = table.rows();
  size_t bytes = kPerRow * rows;
  for (const Column& column : table.columns) {
    bytes += kPerNumber * column.numbers.size() + kPerCode * column.codes.size();
    for (const std::string& level : column.levels) bytes += kLevelCopies * (sizeof(std::string) + level.size());
  }
  if (const auto* sparse = std::get_if<SparseView>(&table.block.values)) {
    return bytes + kPerSparseEntry * (sparse->offsets[rows] - sparse->offsets[0]);
  }
  if (table.block.cols() <= kWidestTable && table.block.shape.size() <= 1)
    return bytes + kPerNumber * rows * table.block.cols();
  return bytes + 2 * rows * row_bytes(table.block, 0);
}

/// Whether it can be read only once.
bool is_pipe(const std::filesystem::path& path) {
  std::error_code unknown;
  return path == "-" || std::filesystem::is_other(path, unknown);
}

/// Whether it is one file that is sure to fit, by its size or by its first rows. Such a file is read in one go, which
/// is faster, and lets late rows mend early guesses.
bool fits_whole(const Paths& paths, const ReadOptions& reading, size_t memory) {
  constexpr size_t kMostGrowth = 2000;  // from a byte of gzip to a byte of features
  std::error_code unknown;
  if (paths.size() > 1 || is_pipe(paths[0])) return false;
  if (!reading.labels.empty() && !std::filesystem::is_regular_file(reading.labels, unknown)) return false;
  if (std::filesystem::file_size(paths[0], unknown) <= memory / kMostGrowth) return true;
  TableReader reader(paths, reading, {}, {.bytes = kBatchBytes});
  const std::optional<Table> first = reader.next();
  return !first ||
         static_cast<double>(footprint(*first)) <= reader.fraction().value_or(0) * static_cast<double>(memory);
}

/// Joins the rows into one table while they fit in `memory`. Once they do not, hands all of them to `overflow`.
std::optional<Table> read_within(const Paths& paths, const ReadOptions& reading, size_t memory, const Run& run,
                                 FunctionRef<void(const Table&)> overflow, LostZeros* zeros = nullptr) {
  if (memory > 0 && fits_whole(paths, reading, memory)) return read_table(paths[0], reading, run);
  const Batching batching{.bytes = kBatchBytes, .part = index_among(run.ranks), .parts = count_among(run.ranks)};
  TableReader reader(paths, reading, run, batching);
  std::vector<Table> held;
  size_t bytes = 0;
  size_t rows = 0;
  bool fits = memory > 0;
  while (std::optional<Table> batch = reader.next()) {
    if (zeros != nullptr) zeros->add(*batch);
    rows += batch->rows();
    bytes += fits ? footprint(*batch) : 0;
    fits = fits && bytes <= memory;
    held.push_back(std::move(*batch));
    if (!fits) std::ranges::for_each(std::exchange(held, {}), overflow);
    if (run.on_progress && !fits) run.on_progress({reader.fraction().value_or(0), fmt::format("reading row {}", rows)});
  }
  if (!fits) return std::nullopt;
  if (held.size() == 1) return std::move(held[0]);
  TableBuilder builder;
  for (Table& batch : held) builder.add(std::exchange(batch, {}));
  Table joined = std::move(builder).finish();
  joined.source = reader.name();
  return joined;
}

/// The target's name if it may hold classes.
std::string label_column(const Table& batch, const TrainOptions& options) {
  if (options.resume != nullptr)
    return options.resume->task() == Task::classification ? options.resume->targets()[0] : "";
  const std::vector<const Column*> targets = find_targets(batch, options.columns);
  return targets.size() == 1 && options.columns.task != Task::regression ? targets[0]->name : "";
}

/// The memory for rows that are all kept in it; 0 where they are to be streamed, however few.
size_t memory_for_table(const Resumption& resumption, const Kind& kind) {
  const Run& run = resumption.run;
  const size_t budget = memory_budget(run, kLeastTrainingMemory);
  if (run.ranks != nullptr && kind.tasks.empty())
    refuse("--model {} trains in one process; start it without mpirun", kind.name);
  if (run.ranks != nullptr) return 0;
  if (resumption.checkpoint) return resumption.checkpoint->mode == Checkpoint::Mode::streamed ? 0 : SIZE_MAX;
  if (kind.tasks.empty() && run.memory == 0) return SIZE_MAX;
  return run.memory == 0 ? budget : budget / 2;  // a limit that is set must hold the model too
}

/// Weights are averaged as they lie in memory, which differs between instruction sets.
void require_alike(Ranks& ranks) {
  const std::vector<std::string> builds = ranks.gather(build_name());
  const auto other = std::ranges::adjacent_find(builds, std::not_equal_to());
  if (other == builds.end()) return;
  refuse("one rank runs {} and another {}; give all one version, and set SPINET_SIMD to the lower level", other[0],
         other[1]);
}

/// This rank's rows, in a table or in a stream that is yet to be finished.
Dataset::Contents read_own_rows(const Paths& paths, const Resumption& resumption, const ReadOptions& reading,
                                const Run& run, LostZeros* zeros) {
  const Kind& kind = checked_kind(resumption.options);
  Dataset::Contents contents;
  std::unique_ptr<RowStream>& stream = contents.stream;
  const auto add_to_stream = [&](const Table& batch) {
    if (kind.tasks.empty()) refuse("--model {} needs all rows in memory; give a larger --memory, or --rows", kind.name);
    if (stream == nullptr) {
      memory_budget(run, kLeastTrainingMemory + RowSampler::extra_memory(batch));
      stream = std::make_unique<RowStream>(run.seed);
    }
    stream->add(batch, [&](const Table& table) { return label_column(table, resumption.options); });
  };
  const size_t memory = memory_for_table(resumption, kind);
  if (std::optional<Table> whole = read_within(paths, reading, memory, run, add_to_stream, zeros)) {
    contents.table = std::move(*whole);
  } else if (stream == nullptr) {  // a rank without a file
    stream = std::make_unique<RowStream>(run.seed);
  }
  return contents;
}

/// The same, but reads once more if some codes have lost their leading zeros.
Dataset::Contents read_keeping_zeros(const Paths& paths, const Resumption& resumption, ReadOptions reading) {
  Run run = resumption.run;
  Dataset::Contents contents;
  LostZeros zeros;
  with_shared_notices(run, [&](const Run& own) { contents = read_own_rows(paths, resumption, reading, own, &zeros); });
  const std::vector<std::string> codes = std::move(zeros).finish(run.ranks);
  if (codes.empty()) return contents;
  if (std::ranges::any_of(paths, is_pipe) || is_pipe(reading.labels)) {
    run.notice(
        fmt::format("Warning: some rows were read as numbers, and lost their leading zeros; give --categories {}",
                    fmt::join(codes, ",")));
    return contents;
  }
  contents = {};
  reading.keep_text.insert(reading.keep_text.end(), codes.begin(), codes.end());
  run.on_notice = nullptr;  // they have been given
  return read_own_rows(paths, resumption, reading, run, nullptr);
}

Dataset::Contents read_training_files(const Paths& paths, const Resumption& resumption, const ReadOptions& given) {
  const TrainOptions& options = resumption.options;
  const Run& run = resumption.run;
  if (run.ranks != nullptr) require_alike(*run.ranks);
  Dataset::Contents contents = read_keeping_zeros(paths, resumption, reading_for_training(options, given));
  contents.reading = given_settings(given);
  if (contents.stream == nullptr) {
    contents.rows = contents.table.rows();
    return contents;
  }
  const auto find_labels = [&options](const Table& table) { return label_column(table, options); };
  contents.stream->finish(TableReader(paths).name(), find_labels, run.ranks);
  contents.rows = contents.stream->rows();
  if (run.ranks == nullptr) {
    run.notice(
        fmt::format("The {} rows do not fit in the memory (--memory), so they are streamed from a temporary cache.",
                    contents.rows));
  }
  return contents;
}

/// Half of what the training rows leave. Beside a stream it is fixed.
size_t memory_for_held_out(const Dataset& training, const Run& run) {
  constexpr size_t kLeast = size_t{8} << 20;
  if (training.is_streamed()) return kLeast;
  const size_t taken = footprint(training.table()) + kLeastTrainingMemory / 2;
  return std::max(kLeast, (std::max(memory_budget(run), taken) - taken) / 2);
}

Dataset::Contents read_held_out_file(const std::filesystem::path& path, const ReadOptions& reading, size_t memory,
                                     Run run) {
  run.ranks = nullptr;
  Dataset::Contents contents;
  RowSampler sampler;
  std::optional<Table> whole = read_within({path}, reading, memory, run, [&](const Table& batch) {
    sampler.add(batch, hash_rows(batch, run.seed));
    contents.rows += batch.rows();
  });
  contents.table = whole ? std::move(*whole) : std::move(sampler).finish(nullptr).table;
  if (whole) contents.rows = contents.table.rows();
  if (contents.table.rows() < contents.rows) {
    run.notice(fmt::format("{}: each epoch is measured on {} of its {} rows, to save memory", contents.table.source,
                           contents.table.rows(), contents.rows));
  }
  return contents;
}

}  // namespace

Dataset::Dataset(const Paths& paths, const TrainOptions& options, const ReadOptions& reading, const Run& run) {
  if (paths.empty()) refuse("name at least one file to train on");
  const Resumption resumption(options, run);
  contents_ = std::make_shared<Contents>(
      with_threads(run.threads, [&] { return read_training_files(paths, resumption, resumption.reading(reading)); }));
}

Dataset::Dataset(const Dataset& training, const std::filesystem::path& path, const TrainOptions& options,
                 const ReadOptions& reading, const Run& run) {
  const Resumption resumption(options, run);
  ReadOptions alike = reading_like(training.table(), resumption.options, resumption.reading(reading));
  alike.rows.reset();
  contents_ = std::make_shared<Contents>(with_threads(run.threads, [&] {
    return read_held_out_file(path, alike, memory_for_held_out(training, resumption.run), resumption.run);
  }));
}

const Table& Dataset::table() const { return is_streamed() ? contents_->stream->sample().table : contents_->table; }
size_t Dataset::rows() const { return contents_->rows; }
bool Dataset::is_streamed() const { return contents_->stream != nullptr; }

Model train(const Dataset& data, const TrainOptions& options, const Run& run) {
  constexpr size_t kFewRows = 4096;
  TrainingInput input{data.table(), data.contents().stream.get(), data.contents().reading};
  if (run.ranks == nullptr || data.rows() > kFewRows || data.table().rows() < data.rows())
    return train(input, options, run);
  // The sample is every row, and sharing so few would only cost accuracy. So each rank trains on all, to the same
  // model.
  input.stream = nullptr;
  TrainOptions own = options;
  if (run.ranks->index() > 0) own.checkpoint.clear();
  return train(input, own, run);
}

}  // namespace spinet
