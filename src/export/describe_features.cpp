// The models of scaled features: the encoder's part, then the multilayer perceptron's or a linear model's.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/errors.h"
#include "core/function_ref.h"
#include "export/builder.h"
#include "models/linear/units.h"
#include "models/mlp/ensemble.h"
#include "pipeline/feature_estimator.h"

namespace spinet::graph {
namespace {

/// Some of the encoder's features, as a first layer reads them.
struct FeatureGroup {
  std::string name;
  Operand in;
  Function function = Function::identity;
  std::vector<size_t> features;    ///< For each column: the dense features count first, then the sparse ones.
  std::span<const float> factors;  ///< Unless empty, one for each column.
};

/// Follows the layout that Encoder documents.
class EncoderSteps {
 public:
  EncoderSteps(Builder& builder, const Encoder& encoder)
      : builder_(builder), encoder_(encoder), next_sparse_(encoder.dense_cols()) {
    const size_t inputs = builder.schema().inputs.size();
    const std::span<const NumberCode> numbers = encoder.numbers();
    const size_t named = std::ranges::count_if(numbers, [&](const NumberCode& code) { return code.source < inputs; });
    if (named > 0) add_numbers(numbers.first(named), 0);
    if (named < numbers.size()) add_numbers(numbers.subspan(named), named);
    add_lookups();
    if (!encoder.block_scale().empty()) add_block();
    if (next_sparse_ != encoder.dense_cols() + encoder.sparse_cols()) throw Error("the encoder has unknown features");
  }

  /// Adds the features, times `weight(feature, unit)`, to `out`.
  void add_products(const std::string& name, BufferId out, FunctionRef<double(size_t, size_t)> weight) const {
    const size_t units = builder_[out].width;
    for (const FeatureGroup& group : groups_) {
      if (group.features.empty()) continue;
      AddProduct product{.in = group.in, .out = out, .function = group.function};
      for (size_t i = 0; i < group.features.size(); ++i) {
        const double factor = group.factors.empty() ? 1 : group.factors[i];
        for (size_t unit = 0; unit < units; ++unit) product.weights.push_back(factor * weight(group.features[i], unit));
      }
      builder_.add(name + "_" + group.name, std::move(product));
    }
  }

 private:
  void take_sparse(size_t count, FeatureGroup& group) {
    for (size_t i = 0; i < count; ++i) group.features.push_back(next_sparse_++);
  }

  void add_numbers(std::span<const NumberCode> codes, size_t first_dense) {
    const size_t inputs = builder_.schema().inputs.size();
    const BufferId x = builder_.buffer("scaled", Buffer::Kind::floats, codes.size());
    Standardize standardize{.out = x};
    Locate locate{.in = {x}};
    FeatureGroup dense{"numbers"};
    FeatureGroup knots{"knots"};
    FeatureGroup gaps{"gaps", {x}, Function::missing};
    Indices sources;
    for (std::int32_t i = 0; i < std::ssize(codes); ++i) {
      const NumberCode& code = codes[i];
      sources.push_back(code.source < inputs ? builder_.place(code.source).first : code.source - inputs);
      standardize.periods.push_back(code.period);
      standardize.centres.push_back(code.centre);
      standardize.scales.push_back(code.scale);
      dense.features.push_back(first_dense + i);
      take_sparse(code.knots.size(), knots);
      take_sparse(code.marks_missing ? 1 : 0, gaps);
      if (code.marks_missing) gaps.in.columns.push_back(i);
      if (code.knots.empty()) continue;
      locate.in.columns.push_back(i);
      locate.points.insert(locate.points.end(), code.knots.begin(), code.knots.end());
      locate.starts.push_back(locate.points.size());
    }
    if (std::ranges::max(standardize.periods) == 0) standardize.periods.clear();
    standardize.in = builder_.operand(builder_.place(std::min(codes[0].source, inputs)).buffer, sources);
    builder_.add("scaling", std::move(standardize));
    if (const size_t count = locate.in.columns.size(); count > 0) {
      knots.in = {locate.out = builder_.buffer("knots", Buffer::Kind::entries, locate.points.size(), 2 * count)};
      locate.in = builder_.operand(x, locate.in.columns);
      builder_.add("knots", std::move(locate));
    }
    dense.in = {gaps.features.empty() ? x : builder_.buffer("features", Buffer::Kind::floats, codes.size())};
    builder_.add("features", Map{x, dense.in.buffer, encoder_.clips() ? Function::soft_clip : Function::present});
    groups_.insert(groups_.end(), {dense, knots, gaps});
  }

  void add_lookups() {
    FeatureGroup categories{"categories"};
    for (size_t i = 0; i < builder_.schema().inputs.size(); ++i) {
      const InputSpec& spec = builder_.schema().inputs[i];
      const Operand in{builder_.place(i).buffer};
      if (spec.kind == ColumnKind::category) {
        categories.in = in;
        take_sparse(spec.categories.size() + 2, categories);
      } else if (spec.kind == ColumnKind::text) {
        take_sparse(spec.categories.size(), groups_.emplace_back(FeatureGroup{"words", in, Function::root_share}));
      }
    }
    groups_.push_back(std::move(categories));
  }

  void add_block() {
    const BufferId block = builder_.place(builder_.schema().inputs.size()).buffer;
    const std::span<const float> scale = encoder_.block_scale();
    const std::span<const float> shift = encoder_.block_shift();
    if (shift.empty()) {
      take_sparse(scale.size(), groups_.emplace_back(FeatureGroup{"values", {block}, Function::present, {}, scale}));
      return;
    }
    const BufferId x = builder_.buffer("scaled", Buffer::Kind::floats, scale.size());
    builder_.add("scaling", Affine{block, x, {scale.begin(), scale.end()}, {shift.begin(), shift.end()}});
    builder_.add("features", Map{x, x, Function::present});
    FeatureGroup& group = groups_.emplace_back(FeatureGroup{"values", {x}});
    for (size_t i = 0; i < scale.size(); ++i) group.features.push_back(i);
  }

  Builder& builder_;
  const Encoder& encoder_;
  size_t next_sparse_;
  std::vector<FeatureGroup> groups_;
};

Function function_of(Activation activation) {
  static const std::map<Activation, Function> functions{{Activation::identity, Function::identity},
                                                        {Activation::relu, Function::relu},
                                                        {Activation::sigmoid, Function::sigmoid},
                                                        {Activation::tanh, Function::tanh},
                                                        {Activation::silu, Function::silu}};
  return functions.at(activation);
}

/// The nets share their buffers, and each adds its share to the mean of the logits.
void describe_nets(Builder& builder, const EncoderSteps& features, const mlp::Ensemble& ensemble, BufferId logits) {
  const size_t depth = ensemble.nets[0].layers.size();
  const double share = 1 / static_cast<double>(ensemble.nets.size());
  std::vector<BufferId> sums;
  for (size_t l = 0; l + 1 < depth; ++l) {
    const size_t units = ensemble.nets[0].layers[l].outputs();
    sums.push_back(builder.buffer(fmt::format("hidden{}", l + 1), Buffer::Kind::floats, units));
  }
  sums.push_back(logits);
  Numbers mean_bias(builder[logits].width);
  for (const mlp::Network& net : ensemble.nets) {
    for (size_t j = 0; j < mean_bias.size(); ++j) mean_bias[j] += share * net.layers.back().bias[j];
  }
  builder.add("output_bias", Fill{logits, mean_bias});
  for (size_t n = 0; n < ensemble.nets.size(); ++n) {
    const mlp::Network& net = ensemble.nets[n];
    for (size_t l = 0; l < depth; ++l) {
      const mlp::Layer& layer = net.layers[l];
      const std::string name = fmt::format("net{}_layer{}", n + 1, l + 1);
      const bool hidden = l + 1 < depth;
      const double factor = hidden ? 1 : share;
      if (hidden) builder.add(name + "_bias", Fill{sums[l], {layer.bias.data(), layer.bias.data() + layer.outputs()}});
      if (const size_t dense = layer.weights.rows(); l == 0) {
        features.add_products(name, sums[0], [&](size_t feature, size_t unit) {
          return factor * (feature < dense ? *layer.weights.at(feature, unit) : net.table(feature - dense, unit));
        });
      } else {
        AddProduct product{{sums[l - 1]}, sums[l]};
        for (const float weight : layer.weights.row_major()) product.weights.push_back(factor * weight);
        builder.add(name, std::move(product));
      }
      if (hidden) builder.add(name + "_activation", Map{sums[l], sums[l], function_of(net.activation)});
    }
  }
  if (ensemble.link == mlp::Link::identity) return;
  if (ensemble.link == mlp::Link::sigmoid) builder.add("sigmoids", Map{logits, logits, Function::log_sigmoid});
  builder.add("softmax", Normalize{logits, builder.output(), ensemble.sharpness});
}

void describe_units(Builder& builder, const EncoderSteps& features, const linear::LinearModel& model, BufferId sums) {
  const linear::Units& units = model.units;
  const bool shares = model.shape.classification && model.output == linear::Output::identity;
  // Where two classes have one unit, the first class has the sum 0 or, with linear outputs, the rest of 1.
  const bool lone = units.count() < model.shape.outputs;
  const double mirror = shares ? -1 : 0;
  Numbers bias(units.bias.data(), units.bias.data() + units.count());
  if (lone) bias = {shares ? 1 - bias[0] : 0, bias[0]};
  builder.add("bias", Fill{sums, bias});
  features.add_products("weights", sums, [&](size_t feature, size_t output) {
    return (lone && output == 0 ? mirror : 1) * units.weight(lone ? 0 : output, feature);
  });
  if (shares) {
    builder.add("positive", Map{sums, sums, Function::positive});
    builder.add("shares", Normalize{sums, builder.output()});
  } else if (model.shape.classification) {
    if (model.output == linear::Output::sigmoid && !lone)
      builder.add("sigmoids", Map{sums, sums, Function::log_sigmoid});
    builder.add("softmax", Normalize{sums, builder.output(), model.sharpness});
  }
}

}  // namespace

std::optional<Graph> describe_features(const Pipeline& pipeline, const FeatureEstimator& estimator) {
  const Encoder& encoder = estimator.encoder();
  Builder builder(pipeline, !encoder.block_scale().empty() && encoder.block_shift().empty());
  const EncoderSteps features(builder, encoder);
  const BufferId sums = builder.buffer("sums", Buffer::Kind::floats, pipeline.target.outputs());
  if (const auto* ensemble = dynamic_cast<const mlp::Ensemble*>(&estimator.predictor())) {
    describe_nets(builder, features, *ensemble, sums);
  } else if (const auto* model = dynamic_cast<const linear::LinearModel*>(&estimator.predictor())) {
    describe_units(builder, features, *model, sums);
  } else {
    return std::nullopt;
  }
  const TargetScaling& scaling = estimator.scaling();
  if (!scaling.means.empty()) builder.add("targets", Affine{sums, builder.output(), scaling.units, scaling.means});
  return builder.finish();
}

}  // namespace spinet::graph
