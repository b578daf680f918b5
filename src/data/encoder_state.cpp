#include <algorithm>
#include <functional>

#include "core/errors.h"
#include "data/encoder.h"

namespace spinet {

// encoder.numbers has a row (source, knots, marks missing) for each number, and encoder.scaling (period, centre,
// scale).
void Encoder::store(State& state) const {
  std::vector<std::int32_t> layout;
  std::vector<double> scaling;
  std::vector<float> knots;
  for (const NumberCode& number : numbers_) {
    layout.insert(layout.end(), {static_cast<std::int32_t>(number.source),
                                 static_cast<std::int32_t>(number.knots.size()), number.marks_missing ? 1 : 0});
    scaling.insert(scaling.end(), {number.period, number.centre, number.scale});
    knots.insert(knots.end(), number.knots.begin(), number.knots.end());
  }
  state.tensors["encoder.numbers"] = {{numbers_.size(), 3}, layout};
  state.tensors["encoder.scaling"] = {{numbers_.size(), 3}, scaling};
  state.tensors["encoder.knots"] = {{knots.size()}, knots};
  state.tensors["encoder.block_scale"] = {{block_scale_.size()}, block_scale_};
  state.tensors["encoder.block_shift"] = {{block_shift_.size()}, block_shift_};
  state.settings["soft-clip"] = clips_ ? "yes" : "no";
}

Encoder Encoder::load(const Schema& schema, const State& state) {
  const auto floats = [&](const std::string& name) { return state.values<float>(name, {state.extent(name, 0)}); };
  const auto require = [](bool holds) {
    if (!holds) refuse("the encoder does not fit the columns");
  };
  const size_t count = state.extent("encoder.numbers", 0);
  const MatrixView<const std::int32_t> layout{state.values<std::int32_t>("encoder.numbers", {count, 3}).data(), count,
                                              3};
  const MatrixView<const double> scaling{state.values<double>("encoder.scaling", {count, 3}).data(), count, 3};
  std::span<const float> knots = floats("encoder.knots");

  Encoder encoder;
  for (size_t i = 0; i < count; ++i) {
    const auto source = static_cast<size_t>(layout(i, 0));
    const auto knot_count = static_cast<size_t>(layout(i, 1));
    require(source < schema.inputs.size() + schema.block_cols && knot_count <= knots.size() && knot_count != 1);
    const ColumnKind kind = source < schema.inputs.size() ? schema.inputs[source].kind : ColumnKind::number;
    require(kind != ColumnKind::category && kind != ColumnKind::text);
    const std::span<const float> own = knots.first(knot_count);
    require(std::adjacent_find(own.begin(), own.end(), std::not_fn(std::less())) == own.end());
    encoder.numbers_.push_back(
        {source, scaling(i, 0), scaling(i, 1), scaling(i, 2), {own.begin(), own.end()}, layout(i, 2) != 0});
    knots = knots.subspan(knot_count);
  }
  const std::span<const float> scale = floats("encoder.block_scale");
  const std::span<const float> shift = floats("encoder.block_shift");
  require(scale.empty() || scale.size() == schema.block_cols);
  require(shift.empty() || (shift.size() == scale.size() && count == 0));
  encoder.block_scale_.assign(scale.begin(), scale.end());
  encoder.block_shift_.assign(shift.begin(), shift.end());
  encoder.clips_ = state.setting<bool>("soft-clip");
  encoder.lay_out(schema);
  return encoder;
}

}  // namespace spinet
