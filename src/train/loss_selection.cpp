#include "train/loss_selection.h"

#include <algorithm>
#include <limits>

#include "core/errors.h"
#include "spinet/option.h"

namespace spinet {

Loss select_loss(bool has_classes, bool has_validation, LoopOptions loop, const Run& run,
                 FunctionRef<double(Loss, const LoopOptions& brief)> trial) {
  const std::vector<Loss> candidates = has_classes
                                           ? std::vector{Loss::cross_entropy, Loss::binary_cross_entropy, Loss::mse}
                                           : std::vector{Loss::mse, Loss::huber, Loss::mae};
  if (!has_validation) refuse("--loss auto-select needs validation rows, and there are none");
  loop.epochs = std::min(loop.epochs, std::max<std::size_t>(3, loop.epochs / 5));
  std::pair<double, Loss> best{std::numeric_limits<double>::infinity(), candidates[0]};
  std::string scores;
  for (const Loss loss : candidates) {
    try {
      const double score = trial(loss, loop);
      scores += fmt::format(", {} {:.4g}", name_of(loss), score);
      if (score < best.first) best = {score, loss};
    } catch (const Divergence&) {
      scores += fmt::format(", {} diverged", name_of(loss));
    }
  }
  run.notice(fmt::format("Chose the loss {}. Squared error on validation after {} epochs{}.", name_of(best.second),
                         loop.epochs, scores));
  return best.second;
}

}  // namespace spinet
