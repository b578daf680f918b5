#include "pipeline/stream_totals.h"

#include "core/archive.h"
#include "core/memory.h"
#include "pipeline/supervised.h"
#include "stream/row_stream.h"
#include "stream/shared_notices.h"
#include "stream/surveyor.h"

namespace spinet {
namespace {

void merge_over(Ranks& ranks, std::vector<ValueMoments>& moments) {
  const std::vector<std::string> messages = ranks.gather(pack(moments));
  std::ranges::fill(moments, ValueMoments());
  for (const std::string& message : messages) {
    std::vector<ValueMoments> theirs;
    unpack(message, theirs);
    for (size_t i = 0; i < moments.size(); ++i) moments[i].add(theirs[i]);
  }
}

}  // namespace

StreamTotals total_stream(const RowStream& stream, const TargetSpec& target, const Schema& draft,
                          const TrainOptions& options, const Run& run) {
  const size_t classes = target.task == Task::classification ? target.labels.size() : 1;
  StreamTotals totals{std::vector<double>(classes), std::vector<double>(classes)};
  if (target.task == Task::regression) totals.targets.resize(target.outputs());
  Surveyor surveyor(draft, stream.sample().table, memory_budget(run) / 4);
  TargetBinder binder(target, options.columns.weight);
  stream.for_each_batch("counting values", run, [&](const Table& batch) {
    const TargetValues targets = training_targets(binder, batch, options, {});
    for (const size_t row : targets.rows) {
      const size_t label = targets.classes.empty() ? 0 : targets.classes[row];
      totals.rows[label] += 1;
      totals.weights[label] += targets.weights.empty() ? 1 : targets.weights[row];
      for (size_t t = 0; t < totals.targets.size(); ++t) totals.targets[t].add(targets.numbers(row, t));
    }
    surveyor.add(batch, targets.rows);
  });
  totals.surveys = std::move(surveyor).finish(run.ranks);
  with_shared_notices(run, [&](const Run& own) { binder.state(own); });
  if (run.ranks != nullptr) {
    run.ranks->sum(totals.rows);
    run.ranks->sum(totals.weights);
    merge_over(*run.ranks, totals.targets);
  }
  return totals;
}

}  // namespace spinet
