// Decides which kind of unit each column becomes.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"
#include "data/convert.h"
#include "data/levels.h"
#include "data/moments.h"
#include "kernels/shades.h"
#include "pipeline/unit_codec.h"

namespace spinet {
namespace {

/// The values of a column, or of many together.
struct ValueSurvey {
  void add(double x) {
    const bool is_third = std::isfinite(x) && moments.range() > 0 && x != moments.low() && x != moments.high();
    many_valued = many_valued || is_third;
    moments.add(x);
  }

  ValueMoments moments;
  bool many_valued = false;
};

/// If the numbers are shades on one scale from 0, such as pixels: the brightest.
struct Shades {
  double high = 1;
  bool has_greys = false;
};

std::optional<Shades> block_shades(const Frame& frame) {
  kernels::ShadeRange range;
  for_each_block_row(frame.block, 0, frame.rows,
                     [&](size_t /*row*/, auto values) { kernels::widen_range(values, range); });
  const bool pixels =
      frame.block.shape.size() > 1 || std::holds_alternative<MatrixView<const std::uint8_t>>(frame.block.values);
  if (range.low < 0 || (range.high > 1 && !pixels && range.high != 255)) return std::nullopt;
  const double high = std::max(1.0F, range.high);
  return Shades{high, range.least_positive < high};
}

/// Many columns of 0 to 255 are the pixels of a table.
std::optional<Shades> column_shades(std::span<const ValueSurvey> surveys) {
  ValueSurvey all;
  for (const ValueSurvey& survey : surveys) {
    all.add(survey.moments.low());
    all.add(survey.moments.high());
    all.many_valued = all.many_valued || survey.many_valued;
  }
  if (surveys.size() < kLeastPixelColumns || all.moments.low() != 0 || all.moments.high() != 255) return std::nullopt;
  return Shades{255, all.many_valued};
}

UnitCode gaussian_code(const ValueMoments& moments, double variance) {
  const double scale = std::sqrt(variance);
  const double mean = moments.mean();
  return {UnitCode::Kind::gaussian, mean, mean + (mean + scale > mean ? scale : std::max(1.0, std::abs(mean)))};
}

/// A constant column of 0, 1 or -1 keeps room for the value that its neighbours show.
UnitCode pair_code(const ValueMoments& moments, bool among_spins) {
  if (moments.range() > 0) return {UnitCode::Kind::pair, moments.low(), moments.high()};
  const double value = std::isfinite(moments.low()) ? moments.low() : 1;
  if (value == 1) return {UnitCode::Kind::pair, among_spins ? -1.0 : 0.0, 1};
  return {UnitCode::Kind::pair, value, value == 0 || value == -1 ? 1 : value};
}

class CodeChooser {
 public:
  CodeChooser(std::optional<VisibleUnits> visible, bool has_gaussians)
      : visible_(visible), has_gaussians_(has_gaussians) {}

  /// `names` are for messages.
  std::vector<UnitCode> choose(std::span<const ValueSurvey> surveys, std::optional<Shades> shades,
                               FunctionRef<std::string(size_t)> name) {
    double variance = 0;
    bool among_spins = false;
    for (const ValueSurvey& survey : surveys) {
      variance += survey.moments.variance() / static_cast<double>(surveys.size());
      among_spins = among_spins || (!survey.many_valued && survey.moments.low() == -1);
    }
    std::vector<UnitCode> codes;
    for (const ValueSurvey& survey : surveys) {
      const ValueMoments& moments = survey.moments;
      if (shades) {
        codes.push_back(visible_ == VisibleUnits::gaussian ? gaussian_code(moments, variance) : shade_code(*shades));
      } else if (!survey.many_valued) {
        codes.push_back(pair_code(moments, among_spins));
      } else if (visible_ == VisibleUnits::binary) {
        const bool is_share = moments.low() >= 0 && moments.high() <= 1;
        codes.push_back({UnitCode::Kind::threshold, is_share ? 0 : moments.low(), is_share ? 1 : moments.high()});
      } else if (has_gaussians_) {
        codes.push_back(gaussian_code(moments, moments.variance()));
      } else {
        refuse(
            "column '{0}' has more than two numbers ({1:g} to {2:g}), and --model boltzmann has no Gaussian units. "
            "Give "
            "--categories '{0}', --ignore '{0}' or --visible binary, or use --model rbm",
            name(codes.size()), moments.low(), moments.high());
      }
      if (!std::isfinite(codes.back().high - codes.back().low)) {
        refuse("column '{}' has numbers that are too large to model; scale them down", name(codes.size() - 1));
      }
    }
    return codes;
  }

  UnitCode shade_code(const Shades& shades) {
    if (shades.has_greys) {
      notice_ = fmt::format("values of 0 to {:g} become binary units, on above {:g}{}", shades.high, shades.high / 2,
                            has_gaussians_ ? "; --visible gaussian keeps them" : "");
    }
    return {UnitCode::Kind::threshold, 0, shades.high};
  }

  const std::string& notice() const { return notice_; }

 private:
  std::optional<VisibleUnits> visible_;
  bool has_gaussians_;
  std::string notice_;
};

/// Keeps the words of a yes-or-no column, so that its values come back as they went in.
void keep_spellings(InputSpec& input, const Column& column, std::span<const double> values) {
  if (input.kind != ColumnKind::boolean || column.is_numeric()) return;
  input.categories = {"no", "yes"};
  for (const size_t value : {0, 1}) {
    const auto found = std::ranges::find(values, static_cast<double>(value));
    if (found != values.end()) input.categories[value] = trim(cell_text(column, found - values.begin()));
  }
  if (parse_double(input.categories[0]) || parse_double(input.categories[1])) input.categories.clear();
}

void describe_code(const UnitCode& code, ColumnSummary& line) {
  if (code.kind == UnitCode::Kind::gaussian) line.detail += "; Gaussian";
  if (code.kind == UnitCode::Kind::threshold) line.detail += fmt::format("; on above {:g}", (code.low + code.high) / 2);
}

}  // namespace

UnitCodec UnitCodec::fit(Schema& schema, const Table& table, const Frame& frame, std::optional<VisibleUnits> visible,
                         bool has_gaussians, const Run& run) {
  if (visible == VisibleUnits::gaussian && !has_gaussians) refuse("Gaussian units need --model rbm");
  check_sample_size(frame.rows, schema.inputs.size() + schema.block_cols);
  std::vector<size_t> numeric;
  for (size_t source = 0; source < schema.inputs.size(); ++source) {
    InputSpec& input = schema.inputs[source];
    if (input.kind == ColumnKind::text) {
      refuse(
          "column '{0}' is free text, which a Boltzmann machine cannot model; give --ignore '{0}' or --categories "
          "'{0}'",
          input.name);
    }
    if (input.kind != ColumnKind::category) numeric.push_back(source);
  }
  std::vector<ValueSurvey> surveys(numeric.size());
  for_each_column(numeric.size(), [&](size_t i) {
    for (const double value : frame.columns[numeric[i]].numbers) surveys[i].add(value);
  });
  CodeChooser chooser(visible, has_gaussians);
  const std::vector<UnitCode> chosen =
      chooser.choose(surveys, column_shades(surveys), [&](size_t i) { return schema.inputs[numeric[i]].name; });
  std::vector<UnitCode> codes(schema.inputs.size(), {UnitCode::Kind::category});
  for (size_t i = 0; i < numeric.size(); ++i) codes[numeric[i]] = chosen[i];
  // The summary lists the table's columns in order, and the inputs are some of those.
  for (size_t source = 0, line = 0; source < codes.size(); ++source, ++line) {
    while (schema.summary[line].kind == summary_words::kLeftOut) ++line;
    keep_spellings(schema.inputs[source], table.columns[line], frame.columns[source].numbers);
    describe_code(codes[source], schema.summary[line]);
  }

  const std::optional<Shades> shades = block_shades(frame);
  if (schema.block_cols > 0 && shades && visible != VisibleUnits::gaussian) {
    codes.resize(codes.size() + schema.block_cols, chooser.shade_code(*shades));
  } else if (schema.block_cols > 0) {
    surveys.assign(schema.block_cols, {});
    for_each_block_row(frame.block, 0, frame.rows, [&](size_t /*row*/, auto values) {
      for (size_t col = 0; col < values.size(); ++col) surveys[col].add(values[col]);
    });
    std::ranges::copy(chooser.choose(surveys, shades, [](size_t col) { return fmt::to_string(col + 1); }),
                      std::back_inserter(codes));
  }
  if (!chooser.notice().empty()) run.notice(chooser.notice());
  return {schema, std::move(codes)};
}

}  // namespace spinet
