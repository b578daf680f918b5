#include "pipeline/boltzmann_estimator.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/errors.h"
#include "core/watch.h"
#include "data/input_binder.h"
#include "models/boltzmann/general.h"
#include "models/boltzmann/restricted.h"
#include "models/boltzmann/training.h"

namespace spinet {

std::vector<std::string> hidden_unit_names(const UnitCodec& codec, size_t count) {
  std::unordered_set<std::string> taken;
  for (size_t source = 0; source < codec.codes().size(); ++source) taken.insert(codec.source_name(source));
  std::vector<std::string> names(count);
  for (std::string prefix = "h";; prefix.insert(0, "_")) {
    for (size_t j = 0; j < count; ++j) names[j] = prefix + fmt::to_string(j + 1);
    if (std::ranges::none_of(names, [&](const std::string& name) { return taken.contains(name); })) return names;
  }
}

const BoltzmannEstimator& BoltzmannEstimator::of(const Model& model) {
  if (!is_boltzmann(model)) refuse("this needs a boltzmann or rbm model, and the model is {}", model.kind());
  return static_cast<const BoltzmannEstimator&>(*model.pipeline().estimator);
}

void BoltzmannEstimator::write_features(const Frame& frame, size_t first, MatrixView<float> out) const {
  if (machine_->hidden() == 0) {
    refuse(
        "predict gives the hidden units' probabilities, and this machine has none; spinet recall fills in empty cells");
  }
  Matrix<float> features = padded_matrix(out.rows, out.cols);
  boltzmann::hidden_features(*machine_, codec_.encode(frame, first, out.rows), features.view());
  for (size_t row = 0; row < out.rows; ++row) std::copy_n(features.row(row), out.cols, out.row(row));
}

void BoltzmannEstimator::predict(const Frame& frame, size_t first, size_t count, Predictions& out, size_t at) const {
  write_features(frame, first, {out.probabilities.data() + at * out.cols, count, out.cols});
}

void BoltzmannEstimator::predict(MatrixView<const float> inputs, MatrixView<float> outputs) const {
  Frame frame{inputs.rows, std::vector<FrameColumn>(codec_.named_sources())};
  Matrix<double> numbers(frame.columns.size(), inputs.rows);
  for (size_t source = 0; source < frame.columns.size(); ++source) {
    if (codec_.codes()[source].kind == UnitCode::Kind::category) {
      refuse("column '{}' is a category, so this model takes a table, not a matrix of numbers",
             codec_.source_name(source));
    }
    for (size_t row = 0; row < inputs.rows; ++row) numbers(source, row) = inputs(row, source);
    frame.columns[source].numbers = numbers.view()[source];
  }
  frame.block.values = inputs.slice_cols(numbers.rows(), inputs.cols - numbers.rows());
  write_features(frame, 0, outputs);
}

State BoltzmannEstimator::state() const {
  State state = machine_->state();
  state.settings.insert(settings_.begin(), settings_.end());
  codec_.store(state);
  return state;
}

// Calls `take` for each batch. They share one estimate of log Z.
void BoltzmannEstimator::weigh_rows(const Schema& schema, Batches batches, const Run& run,
                                    FunctionRef<void(boltzmann::Likelihood)> take) const {
  InputBinder inputs(schema);
  std::optional<boltzmann::Estimate> log_z;
  bool is_complete = true;
  size_t done = 0;
  batches([&](const Table& table) {
    const Frame frame = inputs.bind(table);
    if (frame.rows == 0) refuse("{} has no rows", table.source);
    const boltzmann::Samples samples = codec_.encode(frame, 0, frame.rows);
    if (!log_z) log_z = boltzmann::log_partition(*machine_, Random(run.seed, "partition"));
    boltzmann::Likelihood result =
        boltzmann::log_likelihood(*machine_, samples, *log_z, Random(run.seed + done, "rows"));
    result.mean.value += boltzmann::add_log_jacobians(samples, codec_.log_jacobians(), result.rows);
    is_complete = is_complete && samples.is_complete();
    done += frame.rows;
    take(std::move(result));
  });
  inputs.finish(run);
  if (!is_complete) run.notice("rows with empty cells count by the probability of their other cells");
}

boltzmann::Likelihood BoltzmannEstimator::likelihood(const Schema& schema, const Table& table, const Run& run) const {
  boltzmann::Likelihood result;
  weigh_rows(
      schema, [&](BatchWork work) { work(table); }, run,
      [&](boltzmann::Likelihood found) { result = std::move(found); });
  return result;
}

Evaluation BoltzmannEstimator::evaluate(const Pipeline& pipeline, Batches batches, size_t /*memory*/,
                                        const Run& run) const {
  constexpr double kLargeError = 0.5;
  Evaluation evaluation{.method = "exact"};
  double shared_variance = 0;  // of log Z
  double sum_variance = 0;     // of the sum over the rows, whose own errors are independent
  bool is_estimate = false;
  weigh_rows(pipeline.schema, batches, run, [&](const boltzmann::Likelihood& found) {
    const auto rows = static_cast<double>(found.rows.size());
    evaluation.rows += found.rows.size();
    double& mean = evaluation.figures["log_likelihood"];
    const double share = rows / static_cast<double>(evaluation.rows);
    mean = mean * (1 - share) + found.mean.value * share;
    evaluation.figures["log_partition"] = found.log_partition.value;
    is_estimate = is_estimate || found.mean.error;
    shared_variance = std::pow(found.log_partition.error.value_or(0), 2);
    sum_variance += std::max(std::pow(found.mean.error.value_or(0), 2) - shared_variance, 0.0) * rows * rows;
  });
  if (!is_estimate) return evaluation;
  evaluation.method = "estimated by annealed importance sampling";
  const double error = std::sqrt(shared_variance + sum_variance / std::pow(static_cast<double>(evaluation.rows), 2));
  evaluation.figures["standard_error"] = error;
  if (error > kLargeError) {
    run.notice(
        "Warning: a few annealing runs carry the whole estimate, so the log-likelihood may be too high by more than "
        "its standard error");
  }
  return evaluation;
}

std::vector<std::string> BoltzmannEstimator::features(const Pipeline& /*pipeline*/) const {
  return hidden_unit_names(codec_, machine_->hidden());
}

std::vector<std::string> BoltzmannEstimator::unit_names() const {
  std::vector<std::string> names = codec_.unit_names();
  std::ranges::move(hidden_unit_names(codec_, machine_->hidden()), std::back_inserter(names));
  return names;
}

std::vector<Coupling> BoltzmannEstimator::couplings() const {
  std::vector<Coupling> list;
  if (const auto* general = dynamic_cast<const boltzmann::General*>(machine_.get())) {
    for (const Term& term : general->terms) list.push_back({term.j, term.i, term.weight});
    return list;
  }
  const auto& machine = dynamic_cast<const boltzmann::Restricted&>(*machine_);
  const size_t visible = machine.weights.rows();
  for (size_t i = 0; i < visible; ++i) list.push_back({i, i, machine.visible_bias[i]});
  for (size_t j = 0; j < machine.hidden(); ++j) list.push_back({visible + j, visible + j, machine.hidden_bias[j]});
  for (size_t i = 0; i < visible; ++i) {
    for (size_t j = 0; j < machine.hidden(); ++j) list.push_back({i, visible + j, *machine.weights.at(i, j)});
  }
  return list;
}

// A restricted machine's weights say little one by one.
std::vector<Listing> BoltzmannEstimator::listings(const Pipeline& /*pipeline*/) const {
  if (dynamic_cast<const boltzmann::General*>(machine_.get()) == nullptr) return {};
  const std::vector<std::string> names = unit_names();
  std::vector<Coupling> terms = couplings();
  std::stable_sort(terms.begin() + std::ssize(names), terms.end(),
                   [](const Coupling& a, const Coupling& b) { return std::abs(a.weight) > std::abs(b.weight); });
  Listing links{"couplings", {"first", "second", "coupling"}};
  Listing biases{"biases", {"unit", "bias"}};
  for (const Coupling& term : terms) {
    if (term.first == term.second) {
      biases.rows.push_back({names[term.first], term.weight});
    } else {
      links.rows.push_back({names[term.first], names[term.second], term.weight});
    }
  }
  return {std::move(links), std::move(biases)};
}

bool is_boltzmann(const Model& model) {
  return dynamic_cast<const BoltzmannEstimator*>(model.pipeline().estimator.get()) != nullptr;
}

std::vector<double> log_likelihoods(const Model& model, const Table& table, const Run& run) {
  const BoltzmannEstimator& estimator = BoltzmannEstimator::of(model);
  return watched(run, "evaluating", [&] { return estimator.likelihood(model.pipeline().schema, table, run).rows; });
}

std::vector<std::string> unit_names(const Model& model) { return BoltzmannEstimator::of(model).unit_names(); }

std::vector<Coupling> couplings(const Model& model) { return BoltzmannEstimator::of(model).couplings(); }

std::pair<double, double> pixel_range(const Model& model) {
  std::pair<double, double> range{INFINITY, -INFINITY};
  for (const UnitCode& code : BoltzmannEstimator::of(model).codec().codes()) {
    const double spread = code.kind == UnitCode::Kind::gaussian ? code.high - code.low : 0;
    range = {std::min(range.first, code.low - spread / 2), std::max(range.second, code.high + spread / 2)};
  }
  return range;
}

}  // namespace spinet
