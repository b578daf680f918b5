#include "spinet/export.h"
#include "output_guards.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "command.h"
#include "results.h"
#include "spinet/error.h"
#include "text_table.h"

namespace spinet::cli {
namespace {

/// What rounding the weights costs on one file.
struct QuantizationLoss {
  Evaluation before;
  Evaluation after;
  std::size_t changed = 0;  ///< Rows that get another label.

  QuantizationLoss(const Model& model, const Table& table, const Run& run) : before(model.evaluate(table, run)) {
    const Run quiet{.threads = run.threads};
    const Model rounded = quantized(model);
    after = rounded.evaluate(table, quiet);
    const std::vector<std::int32_t> first = model.predict(table, quiet).classes;
    const std::vector<std::int32_t> second = rounded.predict(table, quiet).classes;
    for (std::size_t row = 0; row < first.size(); ++row) changed += first[row] != second[row] ? 1 : 0;
  }

  bool has_classes() const { return !before.classes.empty(); }
  double accuracy_lost() const { return before.figures.at("accuracy") - after.figures.at("accuracy"); }

  Json json() const {
    Json json{{"rows", before.rows}, {"float", before.figures}, {"int8", after.figures}};
    if (has_classes()) json.update({{"accuracy_lost", accuracy_lost()}, {"changed", changed}});
    return json;
  }

  std::string text() const {
    TextRows rows{{"", "float", "int8", "change"}};
    for (const char* name : {"accuracy", "log_loss", "rmse", "r2"}) {
      if (!before.figures.contains(name) || !after.figures.contains(name)) continue;
      const double from = before.figures.at(name);
      const double to = after.figures.at(name);
      rows.push_back({name, fmt::format("{:.5g}", from), fmt::format("{:.5g}", to), fmt::format("{:+.2g}", to - from)});
    }
    return format_table(rows, "<>") +
           (has_classes() ? fmt::format("{} of {} answers change.\n", changed, before.rows) : "");
  }
};

class ExportCommand : public Command {
 public:
  Usage usage() override {
    std::vector<Option> output = options_of(options_);
    output.insert(output.begin(), option("output", "FILE", output_, "The file to write"));
    output.push_back(option("test", "FILE", test_, "Report what --quantize loses on these rows"));
    return {"export",
            "Write a model as plain C or as ONNX",
            "spinet export churn.spinet --to c -o churn.h",
            {option("MODEL", "FILE", model_, "A model file")},
            {{"Output", std::move(output)}, {"Reading", options_of(reading_)}}};
  }

  void run(Console& console) override {
    if (output_.empty()) throw InputError("name the file to write, with -o FILE");
    if (output_ == "-" && console.wants_json()) throw InputError("-o - and --json would share standard output");
    const Quantization quantize = options_.quantize.value_or(Quantization::none);
    if (!test_.empty() && quantize == Quantization::none) throw InputError("--test needs --quantize int8");
    refuse_overwriting(output_, {model_, test_, reading_.labels});
    const Model model = Model::load(model_);
    std::optional<QuantizationLoss> loss;
    if (!test_.empty()) loss.emplace(model, model.read(test_, reading_, console.run()), console.run());
    const std::size_t bytes = export_model(model, output_, options_);
    if (quantize != Quantization::none && !loss) console.notice("To see what int8 loses, add --test FILE.");

    Json json{{"output", output_}, {"bytes", bytes}};
    std::string text = fmt::format("Wrote {} ({}).\n", output_, byte_count_text(bytes));
    if (export_format(output_, options_) == ExportFormat::c) {
      const Footprint size = c_footprint(model, quantize).value();
      json.update(footprint_json(size));
      text += fmt::format("It needs {}.\n", footprint_text(size));
    }
    if (loss) {
      json["test"] = loss->json();
      text += loss->text();
    }
    if (console.wants_json()) return console.print_json(json);
    if (output_ == "-") return console.notice(text);
    console.print(text);
  }

 private:
  std::string model_, output_, test_;
  ExportOptions options_;
  ReadOptions reading_;
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace spinet::cli
