#include "models/mlp/ensemble.h"

#include "core/errors.h"
#include "kernels/loss.h"
#include "kernels/rows.h"

namespace spinet::mlp {
namespace {

std::string net_prefix(size_t index) { return fmt::format("net{}.", index); }

}  // namespace

void Ensemble::predict(const Features& features, RowList rows, MatrixView<float> out) const {
  nets[0].logits(features, rows, out);
  for (size_t i = 1; i < nets.size(); ++i) {
    thread_local AlignedVector<float> scratch;
    const std::span<float> mean(out.data, out.rows * out.stride);
    if (scratch.size() < mean.size()) scratch.resize(mean.size());
    nets[i].logits(features, rows, {scratch.data(), out.rows, out.cols, out.stride});
    const float share = 1 / static_cast<float>(i + 1);
    kernels::blend(mean, 1 - share, scratch.data(), share);
  }
  prepare(out);
  finish(out);
}

void Ensemble::prepare(MatrixView<float> logits) const {
  if (link == Link::sigmoid) kernels::log_sigmoid(logits);
}

void Ensemble::finish(MatrixView<float> prepared) const {
  if (link != Link::identity) kernels::softmax(prepared, sharpness);
}

State Ensemble::state() const {
  State state{.settings = settings};
  state.settings["link"] = name_of(link);
  state.tensors["sharpness"] = {{1}, std::vector{sharpness}};
  for (size_t i = 0; i < nets.size(); ++i) nets[i].store(state, net_prefix(i));
  return state;
}

Ensemble Ensemble::load(const State& state, const ModelShape& shape) {
  Ensemble ensemble;
  ensemble.link = state.setting<Link>("link");
  ensemble.sharpness = state.values<float>("sharpness", {1})[0];
  ensemble.settings = state.settings;
  const auto hidden = state.setting<std::vector<size_t>>("hidden");
  const auto activation = state.setting<Activation>("activation");
  const auto count = state.setting<size_t>("ensemble");
  if (count == 0 || std::count(hidden.begin(), hidden.end(), 0) > 0) refuse("the net has an empty part");
  for (size_t i = 0; i < count; ++i) {
    ensemble.nets.push_back(Network::load(state, net_prefix(i), shape, hidden, activation));
  }
  return ensemble;
}

}  // namespace spinet::mlp
