#include "pipeline/stream_totals.h"

#include "core/memory.h"
#include "pipeline/supervised.h"
#include "stream/row_stream.h"
#include "stream/shared_notices.h"
#include "stream/surveyor.h"

namespace spinet {

StreamTotals total_stream(const RowStream& stream, const TargetSpec& target, const Schema& draft,
                          const TrainOptions& options, const Run& run) {
  const size_t classes = target.task == Task::classification ? target.labels.size() : 1;
  StreamTotals totals{std::vector<double>(classes), std::vector<double>(classes)};
  Surveyor surveyor(draft, stream.sample().table, memory_budget(run) / 4);
  TargetBinder binder(target, options.columns.weight);
  stream.for_each_batch("counting values", run, [&](const Table& batch) {
    const TargetValues targets = training_targets(binder, batch, options, {});
    for (const size_t row : targets.rows) {
      const size_t label = targets.classes.empty() ? 0 : targets.classes[row];
      totals.rows[label] += 1;
      totals.weights[label] += targets.weights.empty() ? 1 : targets.weights[row];
    }
    surveyor.add(batch, targets.rows);
  });
  totals.surveys = std::move(surveyor).finish(run.ranks);
  with_shared_notices(run, [&](const Run& own) { binder.state(own); });
  if (run.ranks != nullptr) {
    run.ranks->sum(totals.rows);
    run.ranks->sum(totals.weights);
  }
  return totals;
}

}  // namespace spinet
