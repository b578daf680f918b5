#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "command.h"
#include "recall.h"
#include "results.h"
#include "spinet/boltzmann.h"
#include "spinet/csv_writer.h"
#include "spinet/explain.h"
#include "text_table.h"

namespace spinet::cli {
namespace {

std::size_t stored_numbers(const std::map<std::string, Tensor>& tensors) {
  std::size_t count = 0;
  for (const auto& [name, tensor] : tensors) count += std::visit([](const auto& v) { return v.size(); }, tensor.values);
  return count;
}

const std::vector<std::string>& output_names(const Model& model) {
  return model.labels().empty() ? model.targets() : model.labels();
}

Json top_json(const Model& model) {
  Json json;
  const std::vector<Reasons> tops = top_features(model);
  for (std::size_t k = 0; k < tops.size(); ++k) {
    Json& list = json[output_names(model)[k]] = Json::array();
    for (const Reason& reason : tops[k]) list.push_back({{"name", reason.name}, {"weight", reason.weight}});
  }
  return json;
}

std::string top_text(const Model& model) {
  TextRows rows{{model.labels().empty() ? "target" : "class", "what weighs most"}};
  const std::vector<Reasons> tops = top_features(model);
  for (std::size_t k = 0; k < tops.size(); ++k) {
    std::string names;
    for (const Reason& reason : tops[k]) names += (names.empty() ? "" : ", ") + reason.name;
    rows.push_back({output_names(model)[k], names});
  }
  return "\n" + format_table(rows);
}

void print_weights(const WeightTable& weights, Console& console) {
  if (console.wants_json()) {
    return console.print_json(
        {{"outputs", weights.outputs}, {"features", weights.features}, {"weights", weights.values}});
  }
  std::string text;
  CsvWriter out(text);
  out.text("feature");
  for (const std::string& name : weights.outputs) out.text(name);
  out.end_row();
  for (std::size_t row = 0; row < weights.features.size(); ++row) {
    out.text(weights.features[row]);
    for (std::size_t k = 0; k < weights.outputs.size(); ++k)
      out.number(weights.values[row * weights.outputs.size() + k]);
    out.end_row();
  }
  console.print(text);
}

/// A line whose two units are the same is that unit's bias.
void print_couplings(const Model& model, Console& console) {
  const std::vector<std::string> names = unit_names(model);
  Json json{{"couplings", Json::array()}};
  std::string text = "first,second,weight\n";
  CsvWriter out(text);
  for (const auto& [first, second, weight] : couplings(model)) {
    if (console.wants_json()) {
      json["couplings"].push_back({{"first", names[first]}, {"second", names[second]}, {"weight", weight}});
      continue;
    }
    out.text(names[first]);
    out.text(names[second]);
    out.number(static_cast<float>(weight));
    out.end_row();
  }
  if (console.wants_json()) return console.print_json(json);
  console.print(text);
}

Json info_json(const Model& model, const Run& run) {
  Json json{{"model", model.kind()}, {"task", name_of(model.task())}};
  json["targets"] = model.targets();
  json["labels"] = model.labels();
  json["settings"] = model.settings();
  const auto tensors = model.tensors();
  json["parameters"] = stored_numbers(tensors);
  for (const auto& [name, tensor] : tensors) json["tensors"][name] = tensor.shape;
  json["columns"] = columns_json(model.columns());
  if (const auto size = c_footprint(model)) json["c"] = footprint_json(*size);
  if (const auto size = c_footprint(model, Quantization::int8)) json["c_int8"] = footprint_json(*size);
  if (is_explainable(model)) json["top_features"] = top_json(model);
  add_listings(json, model.listings());
  if (model.kind() == "hopfield") json["memory"] = memory_json(model, run);
  add_history(json, model.history());
  return json;
}

std::string info_text(const Model& model) {
  const History& history = model.history();
  TextRows rows{{"model", std::string(model.kind())}, {"task", std::string(name_of(model.task()))}};
  if (!model.labels().empty()) rows.push_back({"labels", fmt::format("{}", fmt::join(model.labels(), ", "))});
  rows.push_back({"parameters", fmt::to_string(stored_numbers(model.tensors()))});
  for (const auto& [name, value] : model.settings()) rows.push_back({name, value});
  if (const auto size = c_footprint(model)) rows.push_back({"as C", footprint_text(*size)});
  if (const auto size = c_footprint(model, Quantization::int8)) rows.push_back({"as C, int8", footprint_text(*size)});
  rows.push_back({"trained on", fmt::format("{} rows{}", history.rows, history.interrupted ? ", interrupted" : "")});
  if (history.kept_epoch == 0) return format_table(rows) + "\n" + columns_text(model.columns());
  rows.push_back({"kept epoch", fmt::format("{} of {}", history.kept_epoch, history.epochs.size())});
  return format_table(rows) + figures_text(history.epochs[history.kept_epoch - 1].validation, "validation ") + "\n" +
         columns_text(model.columns());
}

class InfoCommand : public Command {
 public:
  Usage usage() override {
    return {"info",
            "Describe a model file",
            "spinet info churn.spinet",
            {option("MODEL", "FILE", model_, "A model file")},
            {{"Output", {option("weights", "", weights_, "Print every weight as CSV instead (not for mlp)")}}}};
  }

  void run(Console& console) override {
    const Model model = Model::load(model_);
    if (weights_ && is_boltzmann(model)) return print_couplings(model, console);
    if (weights_) return print_weights(weights_of(model), console);
    if (console.wants_json()) return console.print_json(info_json(model, console.run()));
    console.print(info_text(model) + listings_text(model.listings()));
    if (is_explainable(model)) console.print(top_text(model));
    if (model.kind() == "hopfield") console.print("\n" + memory_text(model, console.run()));
  }

 private:
  std::string model_;
  bool weights_ = false;
};

}  // namespace

std::unique_ptr<Command> info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace spinet::cli
