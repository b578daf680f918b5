#include "pipeline/stream_totals.h"

#include <fmt/format.h>

#include "core/memory.h"
#include "data/levels.h"
#include "pipeline/supervised.h"
#include "stream/row_stream.h"
#include "stream/surveyor.h"

namespace spinet {

StreamTotals total_stream(const RowStream& stream, const TargetSpec& target, const Schema& draft,
                          const TrainOptions& options, const Run& run) {
  const size_t classes = target.task == Task::classification ? target.labels.size() : 1;
  StreamTotals totals{std::vector<double>(classes), std::vector<double>(classes)};
  Surveyor surveyor(draft, stream.sample().table, memory_budget(run) / 4);
  double skipped = 0;
  stream.for_each_batch("counting values", run, [&](const Table& batch) {
    const TargetValues targets = training_targets(target, batch, options, {});
    for (const size_t row : targets.rows) {
      const size_t label = targets.classes.empty() ? 0 : targets.classes[row];
      totals.rows[label] += 1;
      totals.weights[label] += targets.weights.empty() ? 1 : targets.weights[row];
    }
    skipped += static_cast<double>(batch.rows() - targets.rows.size());
    surveyor.add(batch, targets.rows);
  });
  totals.surveys = std::move(surveyor).finish(run.ranks);
  if (run.ranks != nullptr) {
    for (const std::span<double> sums : {std::span(totals.rows), std::span(totals.weights), std::span(&skipped, 1)})
      run.ranks->sum(sums);
  }
  if (skipped > 0) {
    run.notice(fmt::format("{}: skipped {} with no target{}", stream.sample().table.source,
                           counted(static_cast<size_t>(skipped), "row"),
                           options.columns.weight.empty() ? "" : " or a weight of 0"));
  }
  return totals;
}

}  // namespace spinet
