#pragma once

#include "models/boltzmann/inference.h"
#include "pipeline/pipeline.h"
#include "pipeline/unit_codec.h"
#include "spinet/boltzmann.h"

namespace spinet {

/// A general or restricted Boltzmann machine behind its codec. Its answers are the hidden units' probabilities.
class BoltzmannEstimator final : public Estimator {
 public:
  BoltzmannEstimator(UnitCodec codec, std::unique_ptr<const boltzmann::Machine> machine, Settings settings)
      : codec_(std::move(codec)), machine_(std::move(machine)), settings_(std::move(settings)) {}

  /// Refuses a model of another kind.
  static const BoltzmannEstimator& of(const Model& model);

  void predict(const Frame& frame, size_t first, size_t count, Predictions& out, size_t at) const override;
  void predict(MatrixView<const float> inputs, MatrixView<float> outputs) const override;
  State state() const override;
  Evaluation evaluate(const Pipeline& pipeline, Batches batches, size_t memory, const Run& run) const override;
  std::vector<std::string> features(const Pipeline& pipeline) const override;
  std::vector<Listing> listings(const Pipeline& pipeline) const override;

  /// In the data's own units.
  boltzmann::Likelihood likelihood(const Schema& schema, const Table& table, const Run& run) const;
  std::vector<std::string> unit_names() const;
  std::vector<Coupling> couplings() const;

  const UnitCodec& codec() const { return codec_; }
  const boltzmann::Machine& machine() const { return *machine_; }

 private:
  void weigh_rows(const Schema& schema, Batches batches, const Run& run,
                  FunctionRef<void(boltzmann::Likelihood)> take) const;
  void write_features(const Frame& frame, size_t first, MatrixView<float> out) const;

  UnitCodec codec_;
  std::unique_ptr<const boltzmann::Machine> machine_;
  Settings settings_;
};

/// "h1", "h2" and so on, with underscores in front while a column has such a name.
std::vector<std::string> hidden_unit_names(const UnitCodec& codec, size_t count);

Kind boltzmann_kind();
Kind rbm_kind();

}  // namespace spinet
