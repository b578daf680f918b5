// Each operation becomes a loop with constant bounds on local arrays, which any compiler can vectorise at -O2.
#include <fmt/format.h>

#include <algorithm>

#include "data/letter_case.h"
#include "export/c_header.h"
#include "export/quantize.h"

namespace spinet::graph {
namespace {

constexpr std::string_view kFiniteHelpers = R"(
/* These test the bits, so that -ffast-math cannot assume missing values away. */
@@_STATIC inline int @_finitef(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return (bits & 0x7f800000u) != 0x7f800000u;
}

@@_STATIC inline int @_finite(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return (bits >> 52 & 0x7ff) != 0x7ff;
}
)";

/// In the order of Function.
constexpr auto kFunctionsOfX = std::to_array<std::string_view>({
    "x",
    "x > 0 ? x : 0",
    "1 / (1 + expf(-x))",
    "tanhf(x)",
    "x / (1 + expf(-x))",
    "(x < 0 ? x : 0) - log1pf(expf(-fabsf(x)))",
    "x >= $least ? x : $least * $least / (2 * $least - x)",
    "$finite(x) ? x : 0",
    "$finite(x) ? x / sqrtf(1 + x * x * (1.0f / 9)) : 0",
    "$finite(x) ? 0 : 1",
    "$finite(x) && x > $threshold ? 1 : 0",
    "x > 0 ? sqrtf(x / total) : 0",
});

std::string count_of(size_t count) { return fmt::to_string(count); }

class CSteps {
 public:
  explicit CSteps(CHeader& header) : header_(header), graph_(header.graph), source_(header.source) {
    source_.need(kFiniteHelpers);
    for (BufferId id = 0; id < graph_.buffers.size(); ++id) declare(id);
    for (const Step& step : graph_.steps) {
      name_ = step.name;
      const size_t start = body_.code.size();
      std::visit([this](const auto& operation) { write(operation); }, step.operation);
      if (body_.code.size() == start) continue;
      std::string title = name_;
      std::ranges::replace(title, '_', ' ');
      body_.code.insert(start, "\n  /* " + title + " */");
    }
  }

  CBody body() && { return std::move(body_); }

 private:
  struct Array {
    std::string values;
    std::string count;  ///< Of entries.
  };

  void emit(std::string_view pattern, CSource::Values values) {
    body_.code += source_.fill(pattern, values);
    ++body_.loops;
  }
  CType type_of(BufferId id) const { return graph_.is_double(id) ? CType::float64 : CType::float32; }
  std::string type_name(BufferId id) const { return std::string(c_name(type_of(id))); }
  std::string finite(BufferId id) const { return source_.fill(graph_.is_double(id) ? "@_finite" : "@_finitef"); }
  const std::string& array(BufferId id) const { return arrays_[id].values; }
  std::string width(BufferId id) const { return count_of(graph_.buffers[id].width); }
  std::string table(const std::string& part, CType type, const Numbers& values) {
    return source_.numbers(name_ + "_" + part, type, values);
  }
  std::string table(const std::string& part, const Indices& values) {
    return table(part, CType::int32, Numbers(values.begin(), values.end()));
  }

  /// Column i of an operand.
  std::string element(const Operand& in) {
    return array(in.buffer) + (in.columns.empty() ? "[i]" : "[" + table("columns", in.columns) + "[i]]");
  }

  std::string function_of_x(Function function, BufferId precision, double threshold = 0) const {
    return source_.fill(kFunctionsOfX[static_cast<size_t>(function)],
                        {{"finite", finite(precision)},
                         {"least", c_number(kLeastShare, CType::float32)},
                         {"threshold", c_number(threshold, type_of(precision))}});
  }

  void declare(BufferId id) {
    const Buffer& buffer = graph_.buffers[id];
    const auto input = std::ranges::find(graph_.inputs, std::optional(id), &Input::buffer);
    if (input != graph_.inputs.end()) {
      const std::string value = header_.takes_array() ? "row" : "row->" + header_.fields[input - graph_.inputs.begin()];
      arrays_.push_back(header_.is_sparse(*input) ? Array{value + ".entries", value + ".count"} : Array{value});
      return;
    }
    arrays_.push_back({buffer.name, buffer.name + "_count"});
    if (id == graph_.output) return;
    if (buffer.kind == Buffer::Kind::entries) {
      body_.code += source_.fill("  @_entry $name[$most];\n  size_t $name_count = 0;\n",
                                 {{"name", buffer.name}, {"most", count_of(buffer.most_entries)}});
      body_.array_bytes += 8 * buffer.most_entries;
    } else if (buffer.kind == Buffer::Kind::codes) {
      body_.code += fmt::format("  int32_t {}[{}];\n", buffer.name, buffer.most_entries);
      body_.array_bytes += 4 * buffer.most_entries;
    } else {
      body_.code += fmt::format("  {} {}[{}];\n", type_name(id), buffer.name, buffer.width);
      body_.array_bytes += (graph_.is_double(id) ? 8 : 4) * buffer.width;
    }
  }

  void write(const Collect& step) {
    for (size_t at = 0; at < step.inputs.size(); ++at) {
      const bool is_flag = graph_.inputs[step.inputs[at]].kind == Input::Kind::flag;
      if (is_flag) need_flag(header_);
      body_.code +=
          source_.fill(is_flag ? "\n  $out[$at] = @_flag(row->$field);" : "\n  $out[$at] = row->$field;",
                       {{"out", array(step.out)}, {"at", count_of(at)}, {"field", header_.fields[step.inputs[at]]}});
    }
    body_.code += '\n';
  }

  void write(const Clean& step) {
    std::string test;
    for (const double mark : step.marks)
      test += (test.empty() ? "x == " : " || x == ") + c_number(mark, CType::float64);
    emit(R"(
  for (size_t i = 0; i < $n; ++i) {
    const double x = $in[i];
    $out[i] = $test ? (double)NAN : x;
  }
)",
         {{"n", width(step.in)}, {"in", array(step.in)}, {"out", array(step.out)}, {"test", test}});
  }

  void write(const Categorize& step) {
    for (size_t at = 0, first = 0; at < step.inputs.size(); ++at) {
      const size_t i = step.inputs[at];
      const size_t known = graph_.inputs[i].spec->categories.size();
      CSource::Keys keys;
      for (const std::string& category : graph_.inputs[i].spec->categories) keys.emplace_back(category, keys.size());
      const std::vector<std::string>& marks = graph_.pipeline->schema.layout.missing;
      for (const std::string& mark : marks) keys.emplace_back(mark, known + 1);
      for (const auto& [text, code] : other_cases(graph_.inputs[i].spec->categories, marks))
        keys.emplace_back(text, code);
      header_.key_counts[i] = keys.size();
      header_.tables[i] = source_.keys("categories_of_" + header_.fields[i], std::move(keys));
      body_.code += source_.fill("\n  $out[$at] = $first + @_category($keys, $count, $known, row->$field);",
                                 {{"out", array(step.out)},
                                  {"at", count_of(at)},
                                  {"first", count_of(first)},
                                  {"keys", header_.tables[i]},
                                  {"count", count_of(header_.key_counts[i])},
                                  {"known", count_of(known)},
                                  {"field", header_.fields[i]}});
      first += known + 2;
    }
    need_category(header_);
    body_.code += '\n';
  }

  void write(const Standardize& step) {
    const std::string phase = step.periods.empty()
                                  ? ""
                                  : source_.fill("\n    if ($p[i] != 0) x -= $p[i] * floor(x / $p[i]);",
                                                 {{"p", table("periods", CType::float64, step.periods)}});
    emit(R"(
  for (size_t i = 0; i < $n; ++i) {
    double x = (double)$x;
    $out[i] = NAN;
    if (!@_finite(x)) continue;$phase
    x = (x - $centres[i]) * $scales[i];
    $out[i] = (float)(x < -$limit ? -$limit : x > $limit ? $limit : x);
  }
)",
         {{"n", width(step.out)},
          {"x", element(step.in)},
          {"out", array(step.out)},
          {"phase", phase},
          {"centres", table("centres", CType::float64, step.centres)},
          {"scales", table("scales", CType::float64, step.scales)},
          {"limit", fmt::format("{:g}", kLargestStandardized)}});
  }

  void write(const Affine& step) {
    emit("\n  for (size_t i = 0; i < $n; ++i) $out[i] = ($type)$in[i] * $scales[i] + $shifts[i];\n",
         {{"n", width(step.out)},
          {"out", array(step.out)},
          {"type", type_name(step.out)},
          {"in", array(step.in)},
          {"scales", table("scales", type_of(step.out), step.scales)},
          {"shifts", table("shifts", type_of(step.out), step.shifts)}});
  }

  void write(const Locate& step) {
    static constexpr auto kRules = std::to_array<std::string_view>({R"(
    for (--span; span > 1; span -= span / 2) at += $points[at + span / 2] <= x ? span / 2 : 0;
    float share = (x - $points[at]) / ($points[at + 1] - $points[at]);
    share = share < 0 ? 0 : share > 1 ? 1 : share;
    $out[$out_count].index = at + 1;
    $out[$out_count++].value = share;)",
                                                                    R"(
    for (; span > 1; span -= span / 2) at += x > $points[at + span / 2 - 1] ? span / 2 : 0;)",
                                                                    R"(
    if (x < 0 || x >= span || x != floor(x)) continue;
    at += (int32_t)x;)"});
    const bool knots = step.rule == Locate::Rule::knots;
    const CType type = knots ? CType::float32 : CType::float64;
    const std::string points = step.rule == Locate::Rule::equal ? "" : table("points", type, step.points);
    emit(
        R"(
  for (size_t i = 0; i < $n; ++i) {
    const $type x = ($type)$x;
    int32_t at = $starts[i], span = $starts[i + 1] - at;
    if (!$finite(x)) continue;$rule
    $out[$out_count].index = at;
    $out[$out_count++].value = $value;
  }
)",
        {{"n", count_of(graph_.width(step.in))},
         {"type", std::string(c_name(type))},
         {"x", element(step.in)},
         {"starts", table("starts", step.starts)},
         {"finite", source_.fill(knots ? "@_finitef" : "@_finite")},
         {"rule", source_.fill(kRules[static_cast<size_t>(step.rule)], {{"points", points}, {"out", array(step.out)}})},
         {"out", array(step.out)},
         {"value", knots ? "1 - share" : "1"}});
  }

  void write(const Fill& step) {
    emit("\n  memcpy($out, $values, sizeof $out);\n",
         {{"out", array(step.out)}, {"values", table("values", type_of(step.out), step.values)}});
  }

  /// `out[j] += term` for each j. Whole vectors come apart from the rest, or gcc -O2 would vectorise neither.
  std::string add_to_each(BufferId out, size_t lanes, const std::string& term) const {
    const size_t count = graph_.buffers[out].width;
    const auto loop = [&](size_t first, size_t end) {
      return first == end
                 ? ""
                 : fmt::format("\n    for (size_t j = {}; j < {}; ++j) {}[j] += {};", first, end, array(out), term);
    };
    return loop(0, count / lanes * lanes) + loop(count / lanes * lanes, count);
  }

  /// Four inputs at a time, so that a sum is loaded and stored once for four products. Returns the inputs taken.
  size_t add_by_fours(const AddProduct& step, const std::string& weights) {
    const size_t inputs = graph_.width(step.in) / 4 * 4;
    const size_t m = graph_.buffers[step.out].width;
    const std::string term =
        fmt::format("(x[0] * w[j] + x[1] * w[{} + j]) + (x[2] * w[{} + j] + x[3] * w[{} + j])", m, 2 * m, 3 * m);
    emit(R"(
  for (size_t i = 0; i < $n; i += 4) {
    const float *x = $in + i, *w = $weights + i * $m;$add
  })",
         {{"n", count_of(inputs)},
          {"in", array(step.in.buffer)},
          {"weights", weights},
          {"m", count_of(m)},
          {"add", add_to_each(step.out, 4, term)}});
    return inputs;
  }

  /// The head of a loop that sets i, a row of the weights, and x.
  std::string loop_over_inputs(const AddProduct& step, size_t first) {
    const Buffer& in = graph_.buffers[step.in.buffer];
    std::string pattern = "\n  for (size_t i = $first; i < $n; ++i) {\n    $type x = ($type)$x;";
    if (in.kind == Buffer::Kind::codes) {
      pattern = "\n  for (size_t c = 0; c < $most; ++c) {\n    const size_t i = (size_t)$in[c];\n    $type x = 1;";
    } else if (in.kind == Buffer::Kind::entries) {
      pattern = R"(
  for (size_t e = 0; e < $count; ++e) {
    const size_t i = (size_t)$in[e].index;
    $type x = ($type)$in[e].value;
    if (i >= $n) continue;)";
    }
    if (step.function == Function::root_share) {
      pattern.insert(0,
                     "\n  total = 0;\n  for (size_t e = 0; e < $count; ++e) total += $in[e].index >= 0 && $in[e].index "
                     "< $n ? $in[e].value : 0;");
      if (!std::exchange(has_total_, true)) pattern.insert(3, "float ");
    }
    if (step.function != Function::identity) pattern += "\n    x = $function;\n    if (x == 0) continue;";
    return source_.fill(pattern, {{"first", count_of(first)},
                                  {"n", count_of(graph_.width(step.in))},
                                  {"most", count_of(in.most_entries)},
                                  {"count", arrays_[step.in.buffer].count},
                                  {"type", type_name(step.out)},
                                  {"in", array(step.in.buffer)},
                                  {"x", element(step.in)},
                                  {"function", function_of_x(step.function, step.out, step.threshold)}});
  }

  void write(const AddProduct& step) {
    const size_t outputs = graph_.buffers[step.out].width;
    const bool bytes = graph_.int8 && is_worth_quantizing(outputs);
    const CType type = bytes ? CType::int8 : type_of(step.out);
    const ByteMatrix matrix = bytes ? quantize_rows(step.weights, outputs) : ByteMatrix();
    const std::string weights = bytes ? table("weights", type, Numbers(matrix.bytes.begin(), matrix.bytes.end()))
                                      : table("weights", type, step.weights);
    const bool plain = type == CType::float32 && graph_.buffers[step.in.buffer].kind == Buffer::Kind::floats &&
                       step.in.columns.empty() && step.function == Function::identity;
    const size_t done = plain && graph_.width(step.in) >= 4 ? add_by_fours(step, weights) : 0;
    if (done < graph_.width(step.in)) {
      emit("$loop$scale\n    const $type *w = $weights + i * $m;$add\n  }",
           {{"loop", loop_over_inputs(step, done)},
            {"scale", bytes ? "\n    x *= " + table("scales", CType::float32, matrix.scales) + "[i];" : ""},
            {"type", std::string(c_name(type))},
            {"weights", weights},
            {"m", count_of(outputs)},
            {"add", add_to_each(step.out, bytes ? 16 : 4, "x * w[j]")}});
    }
    body_.code += '\n';
  }

  void write(const AddGaussians& step) {
    emit(R"(
  for (size_t i = 0; i < $n; ++i) {
    const double x = (double)$x;
    if (!@_finite(x)) continue;
    for (size_t j = 0, at = i * $m; j < $m; ++j, ++at) {
      const double z = x * $scales[at] + $shifts[at];
      $out[j] += $constants[at] - z * z;
    }
  }
)",
         {{"n", count_of(graph_.width(step.in))},
          {"x", element(step.in)},
          {"m", width(step.out)},
          {"out", array(step.out)},
          {"scales", table("scales", CType::float64, step.scales)},
          {"shifts", table("shifts", CType::float64, step.shifts)},
          {"constants", table("constants", CType::float64, step.constants)}});
  }

  void write(const Map& step) {
    if (step.function == Function::identity && step.in == step.out) return;
    emit("\n  for (size_t i = 0; i < $n; ++i) {\n    const float x = $in[i];\n    $out[i] = $function;\n  }\n",
         {{"n", width(step.in)},
          {"in", array(step.in)},
          {"out", array(step.out)},
          {"function", function_of_x(step.function, step.in)}});
  }

  void write(const Normalize& step) {
    const std::string_view softmax = R"(
  $type top = $lowest;
  for (size_t j = 0; j < $n; ++j) top = $in[j] > top ? $in[j] : top;
  for (size_t j = 0; j < $n; ++j) sum += $out[j] = top > $lowest ? expf($sharpness * (float)($in[j] - top)) : 1;)";
    const std::string_view shares = "\n  for (size_t j = 0; j < $n; ++j) sum += $out[j] = $in[j];";
    emit(fmt::format("\n  float sum = 0;{}\n  for (size_t j = 0; j < $n; ++j) $out[j] /= sum;\n",
                     step.sharpness ? softmax : shares),
         {{"type", type_name(step.in)},
          {"lowest", graph_.is_double(step.in) ? "-1e300" : "-3e38f"},
          {"n", width(step.in)},
          {"in", array(step.in)},
          {"out", array(step.out)},
          {"sharpness", c_number(step.sharpness.value_or(1), CType::float32)}});
  }

  CHeader& header_;
  const Graph& graph_;
  CSource& source_;
  std::vector<Array> arrays_;
  std::string name_;
  CBody body_;
  bool has_total_ = false;
};

}  // namespace

CBody write_c_steps(CHeader& header) { return CSteps(header).body(); }

}  // namespace spinet::graph
