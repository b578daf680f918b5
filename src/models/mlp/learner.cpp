#include "models/mlp/learner.h"

#include "core/archive.h"
#include "core/errors.h"
#include "core/threads.h"
#include "models/mlp/start.h"
#include "train/calibration.h"

namespace spinet::mlp {

EnsembleLearner::EnsembleLearner(const FitJob& job, const Plan& plan)
    : job_(job), plan_(plan), losses_(job.folds.size()) {
  const size_t count = job.folds.size();
  if (job.resumed != nullptr) model_.nets = Ensemble::load(*job.resumed, job.shape()).nets;
  for (size_t i = model_.nets.size(); i < count; ++i) {
    model_.nets.push_back(start_network(job, plan, job.folds[i].train, Random(job.run.seed, "start").fork(i)));
  }
  trainers_.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    trainers_.emplace_back(model_.nets[i], job.train, job.folds[i].epoch_rows, plan.descent,
                           Random(job.run.seed, "order").fork(i), std::max<size_t>(1, thread_count() / count));
    held_out_.push_back(padded_matrix(job.folds[i].validation.size(), job.shape().outputs));
  }
  model_.settings = settings_of(plan, count);
  if (job.shape().classification) {
    model_.link = plan.descent.objective.loss == Loss::cross_entropy ? Link::softmax : Link::sigmoid;
  }
}

void EnsembleLearner::begin_epoch(size_t /*number*/) {
  for (Trainer& trainer : trainers_) trainer.begin_epoch();
}

void EnsembleLearner::begin_window(size_t number) {
  parallel_for_pinned(trainers_.size(), [&](size_t i) { trainers_[i].begin_window(number, job_.folds[i].train); });
}

double EnsembleLearner::advance(double until, const RateSchedule& schedule, double elapsed) {
  parallel_for_pinned(trainers_.size(), [&](size_t i) { losses_[i] = trainers_[i].advance(until, schedule, elapsed); });
  const LossSums total = total_loss();
  return total.weight > 0 ? total.loss / total.weight : 0;
}

double EnsembleLearner::training_loss(size_t rows) {
  std::vector<LossSums> sums(trainers_.size());
  parallel_for_pinned(trainers_.size(), [&](size_t i) {
    const RowList at_hand = job_.folds[i].train;
    sums[i] = trainers_[i].measure(at_hand.first(std::min(rows, at_hand.size())));
  });
  double loss = 0;
  for (const LossSums& sum : sums)
    loss += sum.weight > 0 ? sum.loss / sum.weight / static_cast<double>(sums.size()) : 0;
  return loss;
}

LossSums EnsembleLearner::total_loss() const {
  LossSums total;
  for (const LossSums& sums : losses_) {
    total = {total.weight + sums.weight, total.loss + sums.loss, total.mistakes + sums.mistakes};
  }
  return total;
}

std::optional<double> EnsembleLearner::end_epoch(Epoch& epoch) {
  if (job_.shape().classification)
    epoch.training["error"] = job_.feed.mean(total_loss().mistakes / total_loss().weight);

  predict_held_out();
  std::vector<Tally> tallies(model_.nets.size(), Tally(job_.validation.answers));
  parallel_for_pinned(model_.nets.size(), [&](size_t i) {
    model_.finish(held_out_[i].view());
    tallies[i].add(held_out_[i].view(), job_.folds[i].validation);
  });
  for (size_t i = 1; i < tallies.size(); ++i) tallies[0].add(tallies[i]);
  if (tallies[0].empty()) return std::nullopt;
  epoch.validation = tallies[0].figures();
  best_score_ = std::min(best_score_, tallies[0].score());
  return tallies[0].score();
}

void EnsembleLearner::predict_held_out() {
  parallel_for_pinned(model_.nets.size(), [&](size_t i) {
    const RowList rows = job_.folds[i].validation;
    parallel_blocks(rows.size(), kPredictRows, [&](size_t first, size_t count) {
      const MatrixView<float> logits = held_out_[i].view().slice_rows(first, count);
      model_.nets[i].logits(job_.validation.features, rows.subspan(first, count), logits);
      model_.prepare(logits);
    });
  });
}

void EnsembleLearner::save(Copy copy) { (copy == Copy::best ? best_ : before_epoch_) = model_.nets; }

void EnsembleLearner::restore(Copy copy) {
  const std::vector<Network>& saved = copy == Copy::best ? best_ : before_epoch_;
  if (saved.empty()) refuse("the checkpoint is damaged");
  model_.nets = saved;  // element by element, so the trainers' pointers hold
  for (Trainer& trainer : trainers_) trainer.restart();
}

size_t EnsembleLearner::average(const Feed& feed) {
  std::vector<std::span<float>> weights;
  for (Network& net : model_.nets) std::ranges::copy(net.parameters(), std::back_inserter(weights));
  const size_t bytes = feed.average(weights);
  for (Trainer& trainer : trainers_) trainer.notice_weights();
  return bytes;
}

void EnsembleLearner::transfer(Archive& archive) {
  for (std::vector<Network>* nets : {&model_.nets, &best_, &before_epoch_}) {
    char exists = nets->empty() ? 0 : 1;
    archive(exists);
    if (exists != 0 && nets->empty()) *nets = model_.nets;
    for (Network& net : *nets) {
      for (const std::span<float> part : net.parameters()) archive(std::span(part));
    }
  }
  for (Trainer& trainer : trainers_) trainer.transfer(archive);
  archive(best_score_);
}

Ensemble EnsembleLearner::finish() {
  if (plan_.calibrate && !best_.empty()) {
    predict_held_out();
    std::vector<HeldOut> parts;
    for (size_t i = 0; i < model_.nets.size(); ++i) parts.push_back({held_out_[i].view(), job_.folds[i].validation});
    model_.sharpness = fit_sharpness(parts, job_.validation.answers);
  }
  return std::move(model_);
}

}  // namespace spinet::mlp
