#include "pipeline/unit_codec.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/threads.h"
#include "data/dates.h"
#include "data/levels.h"
#include "kernels/shades.h"

namespace spinet {

using boltzmann::Samples;

void check_sample_size(size_t rows, size_t units) {
  constexpr size_t kMostCells = size_t{1} << 33;
  if (units <= kMostCells / std::max<size_t>(rows, 1)) return;
  refuse("{} rows of {} units are past a Boltzmann machine's limit of {} cells; use fewer rows or columns", rows, units,
         kMostCells);
}

UnitCodec::UnitCodec(const Schema& schema, std::vector<UnitCode> codes)
    : inputs_(schema.inputs),
      codes_(std::move(codes)),
      first_position_(schema.layout.format == FileFormat::libsvm ? schema.layout.index_base : 1) {
  for (size_t source = 0; source < codes_.size(); ++source) {
    UnitCode& code = codes_[source];
    code.units = values(source) > 2 ? values(source) : 1;
    if (code.units == 1 && code.kind != UnitCode::Kind::gaussian) code.first = units_.binary++;
  }
  size_t next = units_.binary;
  for (UnitCode& code : codes_) {
    if (code.units == 1) continue;
    code.first = std::exchange(next, next + code.units);
    units_.groups.push_back(code.units);
  }
  for (UnitCode& code : codes_) {
    if (code.kind == UnitCode::Kind::gaussian) code.first = next + units_.gaussian++;
  }
  const auto block = std::span(codes_).subspan(inputs_.size());
  is_plain_block_ = !block.empty() && std::ranges::all_of(block, [&](const UnitCode& code) {
    return code.kind == UnitCode::Kind::threshold && code.low == 0 && code.high == block[0].high;
  });
}

UnitCodec UnitCodec::load(const Schema& schema, const State& state) {
  const size_t count = schema.inputs.size() + schema.block_cols;
  const auto kinds = state.values<std::uint8_t>("codes.kind", {count});
  const auto bounds = state.values<double>("codes.bounds", {count, 2});
  std::vector<UnitCode> codes(count);
  for (size_t source = 0; source < count; ++source) {
    const UnitCode& code = codes[source] = {UnitCode::Kind{kinds[source]}, bounds[2 * source], bounds[2 * source + 1]};
    const ColumnKind column = source < schema.inputs.size() ? schema.inputs[source].kind : ColumnKind::number;
    const bool fits =
        column == ColumnKind::category ? code.kind == UnitCode::Kind::category : code.kind < UnitCode::Kind::category;
    const bool ordered = code.kind == UnitCode::Kind::pair ? code.low <= code.high : code.low < code.high;
    if (!fits || column == ColumnKind::text || !ordered || !std::isfinite(code.high - code.low)) {
      refuse("the units of column {} do not fit it", source + 1);
    }
  }
  return {schema, std::move(codes)};
}

void UnitCodec::store(State& state) const {
  std::vector<std::uint8_t> kinds;
  std::vector<double> bounds;
  for (const UnitCode& code : codes_) {
    kinds.push_back(static_cast<std::uint8_t>(code.kind));
    bounds.insert(bounds.end(), {code.low, code.high});
  }
  state.tensors["codes.kind"] = {{codes_.size()}, std::move(kinds)};
  state.tensors["codes.bounds"] = {{codes_.size(), 2}, std::move(bounds)};
}

std::vector<double> UnitCodec::log_jacobians() const {
  std::vector<double> logs;
  for (const UnitCode& code : codes_) {
    if (code.kind == UnitCode::Kind::gaussian) logs.push_back(-std::log(code.high - code.low));
  }
  return logs;
}

UnitStates UnitCodec::natural_states() const {
  const bool spins = std::ranges::all_of(codes_, [](const UnitCode& code) { return code.low == -1 && code.high == 1; });
  return spins ? UnitStates::spin : UnitStates::binary;
}

void UnitCodec::encode_number(size_t source, double value, size_t row, Samples& out) const {
  const UnitCode& code = codes_[source];
  const bool known = std::isfinite(value);
  if (!known) out.has_gaps[row] = 1;
  if (code.kind == UnitCode::Kind::gaussian) {
    constexpr double kFarthest = 1e15;  // its square is still a float
    const double scaled = std::clamp((value - code.low) / (code.high - code.low), -kFarthest, kFarthest);
    out.gaussian(row, code.first - out.discrete.cols()) = known ? static_cast<float>(scaled) : NAN;
    return;
  }
  const auto is = [value](double other) { return static_cast<float>(value) == static_cast<float>(other); };
  if (known && code.kind == UnitCode::Kind::pair && !is(code.low) && !is(code.high)) {
    refuse(
        "column '{}' is one unit, with the values {} and {}, but a cell is {}; leave it empty if it is unknown, or "
        "train on rows that have it",
        source_name(source), code.low, code.high, value);
  }
  const bool on = code.low < code.high && value > (code.low + code.high) / 2;
  out.discrete(row, code.first) = known ? static_cast<std::uint8_t>(on) : Samples::kUnknown;
}

void UnitCodec::encode_category(size_t source, std::int32_t value, size_t row, Samples& out) const {
  const UnitCode& code = codes_[source];
  const InputSpec& input = inputs_[source];
  if (value == FrameColumn::kUnseen && input.has_rare) value = static_cast<std::int32_t>(input.categories.size());
  std::uint8_t* units = &out.discrete(row, code.first);
  if (value < 0) {
    out.has_gaps[row] = 1;
    std::fill_n(units, code.units, Samples::kUnknown);
  } else if (code.units == 1) {
    *units = static_cast<std::uint8_t>(value);
  } else {
    units[value] = 1;
  }
}

void UnitCodec::check_pixel_scale(double largest, bool are_bytes) const {
  constexpr double kBright = 128;
  const double high = codes_.back().high;
  if ((high == 1 && largest >= kBright) || (high >= kBright && !are_bytes && largest > 0 && largest <= 1)) {
    refuse("the model learnt from values of 0 to {}, and these go up to {:g}; scale them alike", high, largest);
  }
}

void UnitCodec::encode_block(const Block& block, size_t first, size_t at, size_t count, Samples& out) const {
  double largest = 0;
  for_each_block_row(block, first, count, [&](size_t row, auto values) {
    const size_t place = row - first + at;
    if (!is_plain_block_) {
      for (size_t col = 0; col < values.size(); ++col) encode_number(inputs_.size() + col, values[col], place, out);
      return;
    }
    const kernels::Thresholded found =
        kernels::threshold_row(values, static_cast<float>(codes_.back().high / 2), Samples::kUnknown,
                               &out.discrete(place, codes_[inputs_.size()].first));
    if (found.has_gaps) out.has_gaps[place] = 1;
    largest = std::max<double>(largest, found.largest);
  });
  if (is_plain_block_) check_pixel_scale(largest, std::holds_alternative<MatrixView<const std::uint8_t>>(block.values));
}

Samples UnitCodec::encode(const Frame& frame, size_t first, size_t count) const {
  constexpr size_t kRowsPerTask = 1024;
  check_sample_size(count, units_.size());
  require_memory(static_cast<double>(count * (units_.discrete() + sizeof(float) * units_.gaussian)),
                 "holding every unit of every row", "use fewer rows or columns");
  Samples out{{count, units_.discrete()}, {count, units_.gaussian}, std::vector<std::uint8_t>(count)};
  parallel_blocks(count, kRowsPerTask, [&](size_t at, size_t rows) {
    for (size_t source = 0; source < inputs_.size(); ++source) {
      const FrameColumn& column = frame.columns[source];
      for (size_t row = at; row < at + rows; ++row) {
        if (codes_[source].kind == UnitCode::Kind::category) {
          encode_category(source, column.codes[first + row], row, out);
        } else {
          encode_number(source, column.numbers[first + row], row, out);
        }
      }
    }
    encode_block(frame.block, first + at, at, rows, out);
  });
  return out;
}

size_t UnitCodec::values(size_t source) const {
  const UnitCode& code = codes_[source];
  if (code.kind == UnitCode::Kind::gaussian) return 0;
  if (code.kind != UnitCode::Kind::category) return code.low < code.high ? 2 : 1;
  return std::max<size_t>(1, inputs_[source].categories.size() + (inputs_[source].has_rare ? 1 : 0));
}

Listing::Cell UnitCodec::cell(size_t source, size_t value) const {
  value = std::min(value, values(source) - 1);
  const double number = value == 0 ? codes_[source].low : codes_[source].high;
  if (source >= inputs_.size()) return number;
  const InputSpec& input = inputs_[source];
  if (value < input.categories.size()) return input.categories[value];
  if (input.kind == ColumnKind::category) return input.has_rare ? "(other)" : "";
  return input.kind == ColumnKind::date ? Listing::Cell(spell_date(number)) : number;
}

Listing::Cell UnitCodec::real_cell(size_t source, float unit) const {
  const UnitCode& code = codes_[source];
  const double scale = code.high - code.low;
  const double value = code.low + scale * unit;
  if (source < inputs_.size() && inputs_[source].kind == ColumnKind::date) return spell_date(std::round(value));
  // Digits finer than a ten-thousandth of the column's spread are noise.
  const double steps = std::pow(10, 4 - std::floor(std::log10(scale)));
  return std::isnormal(steps) ? std::round(value * steps) / steps : value;
}

Table UnitCodec::decode(MatrixView<const float> rows, const std::vector<size_t>& block_shape) const {
  const auto value_at = [&](size_t source, size_t row) -> size_t {
    const float* units = &rows(row, codes_[source].first);
    return codes_[source].units == 1 ? *units > 0 : std::max_element(units, units + codes_[source].units) - units;
  };
  const auto cell_at = [&](size_t source, size_t row) {
    return values(source) == 0 ? real_cell(source, rows(row, codes_[source].first))
                               : cell(source, value_at(source, row));
  };
  Table table{.source = "the samples"};
  for (size_t source = 0; source < inputs_.size(); ++source) {
    std::vector<std::string> texts;
    std::vector<double> numbers;
    for (size_t row = 0; row < rows.rows; ++row) {
      Listing::Cell value = cell_at(source, row);
      if (value.index() == 0) {
        numbers.push_back(std::get<0>(value));
      } else {
        texts.push_back(std::get<1>(std::move(value)));
      }
    }
    const std::string& name = inputs_[source].name;
    table.columns.push_back(texts.empty() ? Column{name, std::move(numbers)} : text_column(name, texts));
  }
  if (codes_.size() == inputs_.size()) return table;
  const auto block = std::make_shared<Matrix<float>>(rows.rows, codes_.size() - inputs_.size());
  for (size_t row = 0; row < rows.rows; ++row) {
    for (size_t col = 0; col < block->cols(); ++col) {
      (*block)(row, col) = static_cast<float>(std::get<double>(cell_at(inputs_.size() + col, row)));
    }
  }
  table.block = {std::as_const(*block).view(), block_shape, block};
  return table;
}

std::string UnitCodec::source_name(size_t source) const {
  return source < inputs_.size() ? inputs_[source].name : fmt::to_string(source - inputs_.size() + first_position_);
}

std::vector<std::string> UnitCodec::unit_names() const {
  std::vector<std::string> names(units_.size());
  for (size_t source = 0; source < codes_.size(); ++source) {
    const UnitCode& code = codes_[source];
    for (size_t k = 0; k < code.units; ++k) {
      std::string& name = names[code.first + k] = source_name(source);
      if (code.kind == UnitCode::Kind::category)
        name += "=" + std::get<std::string>(cell(source, code.units == 1 ? 1 : k));
    }
  }
  return names;
}

}  // namespace spinet
