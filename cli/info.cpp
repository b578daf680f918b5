#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "command.h"
#include "results.h"
#include "text_table.h"

namespace spinet::cli {
namespace {

std::size_t stored_numbers(const std::map<std::string, Tensor>& tensors) {
  std::size_t count = 0;
  for (const auto& [name, tensor] : tensors) count += std::visit([](const auto& v) { return v.size(); }, tensor.values);
  return count;
}

Json info_json(const Model& model) {
  Json json{{"model", model.kind()}, {"task", name_of(model.task())}};
  json["targets"] = model.targets();
  json["labels"] = model.labels();
  json["settings"] = model.settings();
  const auto tensors = model.tensors();
  json["parameters"] = stored_numbers(tensors);
  for (const auto& [name, tensor] : tensors) json["tensors"][name] = tensor.shape;
  json["columns"] = columns_json(model.columns());
  add_history(json, model.history());
  return json;
}

std::string info_text(const Model& model) {
  const History& history = model.history();
  TextRows rows{{"model", std::string(model.kind())}, {"task", std::string(name_of(model.task()))}};
  if (!model.labels().empty()) rows.push_back({"labels", fmt::format("{}", fmt::join(model.labels(), ", "))});
  rows.push_back({"parameters", fmt::to_string(stored_numbers(model.tensors()))});
  for (const auto& [name, value] : model.settings()) rows.push_back({name, value});
  rows.push_back({"trained on", fmt::format("{} rows{}", history.rows, history.interrupted ? ", interrupted" : "")});
  if (history.kept_epoch == 0) return format_table(rows) + "\n" + columns_text(model.columns());
  rows.push_back({"kept epoch", fmt::format("{} of {}", history.kept_epoch, history.epochs.size())});
  return format_table(rows) + figures_text(history.epochs[history.kept_epoch - 1].validation, "validation ") + "\n" +
         columns_text(model.columns());
}

class InfoCommand : public Command {
 public:
  Usage usage() override {
    return {
        "info", "Describe a model file", "spinet info churn.spinet", {option("MODEL", "FILE", model_, "A model file")}};
  }

  void run(Console& console) override {
    const Model model = Model::load(model_);
    console.wants_json() ? console.print_json(info_json(model)) : console.print(info_text(model));
  }

 private:
  std::string model_;
};

}  // namespace

std::unique_ptr<Command> info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace spinet::cli
