#include "pipeline/batches.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/memory.h"
#include "core/threads.h"
#include "data/input_binder.h"
#include "data/target_binder.h"
#include "spinet/batches.h"
#include "train/measures.h"

namespace spinet {
namespace {

// Reading, binding and answering each take a few times a batch's size. Larger ones than this gain no speed.
size_t batch_bytes_within(size_t memory) { return std::min(memory / 32, size_t{8} << 20); }

}  // namespace

size_t rows_at_once(size_t row_bytes, size_t memory) {
  constexpr size_t kFewestRows = 16;
  return std::max(batch_bytes_within(memory) / (row_bytes + 1), kFewestRows);
}

void for_each_batch(TableReader& rows, const Run& run, BatchWork work) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  size_t done = 0;
  while (const std::optional<Table> batch = rows.next()) {
    work(*batch);
    done += batch->rows();
    if (!run.on_progress || std::chrono::steady_clock::now() - start < 2s) continue;
    if (const auto fraction = rows.fraction()) run.on_progress({*fraction, fmt::format("{} rows", done)});
  }
}

Evaluation Estimator::evaluate(const Pipeline& pipeline, Batches batches, size_t memory, const Run& run) const {
  const TargetSpec& target = pipeline.target;
  InputBinder inputs(pipeline.schema);
  TargetBinder targets(target);
  std::optional<ClassMeasures> classes;
  if (target.task == Task::classification) classes.emplace(target.labels, memory / 3);
  ValueMeasures values(target.names);
  const size_t step = rows_at_once(target.outputs() * sizeof(double), memory);
  batches([&](const Table& batch) {
    const Frame frame = inputs.bind(batch);
    const TargetValues truth = targets.bind(batch);
    for (RowList left = truth.rows; !left.empty();) {
      const size_t first = left[0];
      const RowList rows = left.first(std::ranges::lower_bound(left, first + step) - left.begin());
      left = left.subspan(rows.size());
      const Predictions answers = predict_frame(pipeline, frame, first, rows.back() + 1 - first);
      if (classes) {
        classes->add(answers, first, truth.classes, rows);
      } else {
        values.add(answers, first, truth.numbers.view(), rows);
      }
    }
  });
  inputs.finish(run);
  targets.finish(run);
  return classes ? std::move(*classes).result() : values.result();
}

TableReader reader_for(const Model& model, std::vector<std::filesystem::path> paths, const ReadOptions& options,
                       const Run& run, bool live) {
  return {std::move(paths),
          read_options_for(model.pipeline(), options),
          run,
          {.bytes = batch_bytes_within(memory_budget(run)), .live = live}};
}

void predict(const Model& model, TableReader& rows, const AnswerTaker& take, const Run& run) {
  const Pipeline& pipeline = model.pipeline();
  const size_t step = rows_at_once(pipeline.target.outputs() * sizeof(double), memory_budget(run));
  InputBinder inputs(pipeline.schema);
  run_with_threads(run.threads, [&] {
    for_each_batch(rows, run, [&](const Table& batch) {
      const Frame frame = inputs.bind(batch);
      for (size_t first = 0; first < frame.rows; first += step)
        take(batch, first, predict_frame(pipeline, frame, first, std::min(step, frame.rows - first)));
    });
  });
  inputs.finish(run);
}

Evaluation evaluate(const Model& model, TableReader& rows, const Run& run) {
  const Pipeline& pipeline = model.pipeline();
  const auto batches = [&](BatchWork work) { for_each_batch(rows, run, work); };
  return with_threads(run.threads,
                      [&] { return pipeline.estimator->evaluate(pipeline, batches, memory_budget(run), run); });
}

}  // namespace spinet
