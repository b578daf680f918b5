#include "spinet/compare.h"
#include "output_guards.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "command.h"
#include "results.h"
#include "spinet/error.h"
#include "spinet/train.h"
#include "text_table.h"

namespace spinet::cli {
namespace {

std::string ranking_text(const Comparison& comparison) {
  const bool classes = comparison.task == Task::classification;
  const auto figure = [&](double x) { return classes ? fmt::format("{:.2f}%", 100 * x) : fmt::format("{:.5g}", x); };
  TextRows rows{{"model", classes ? "error" : "rmse", "spread", "training", "predicting a row", "size"}};
  for (const Standing& standing : comparison.ranking) {
    auto& row = rows.emplace_back(std::vector{standing.model, figure(standing.error), figure(standing.spread)});
    if (standing.bytes == 0) {
      row[0] += classes ? " (majority)" : " (mean)";
      row.resize(rows[0].size(), "-");
    } else {
      row.push_back(fmt::format("{:.3f} s", standing.train_seconds));
      row.push_back(fmt::format("{:.2f} us", 1e6 * standing.predict_seconds_per_row));
      row.push_back(byte_count_text(standing.bytes));
    }
  }
  return format_table(rows, "<>") + fmt::format("{} rows, {} held-out {}.\n", comparison.rows, comparison.folds,
                                                comparison.folds == 1 ? "part" : "parts");
}

Json ranking_json(const Comparison& comparison) {
  Json json{{"task", name_of(comparison.task)},
            {"measure", comparison.task == Task::classification ? "error" : "rmse"},
            {"rows", comparison.rows},
            {"folds", comparison.folds},
            {"best", comparison.best}};
  for (const Standing& standing : comparison.ranking) {
    json["ranking"].push_back(
        {{"model", standing.model},
         {"error", standing.error},
         {"spread", standing.spread},
         {"errors", standing.errors},
         {"seconds", {{"fit", standing.train_seconds}, {"predict_row", standing.predict_seconds_per_row}}},
         {"bytes", standing.bytes}});
  }
  return json;
}

class CompareCommand : public Command {
 public:
  Usage usage() override {
    return {"compare",
            "Cross-validate every model that fits, and rank them",
            "spinet compare churn.csv --target Churn -o best.spinet",
            {option("DATA", "FILE", data_, "A table, images or sparse rows; - is standard input")},
            {{"Files", {option("output", "MODEL", output_, "Train the best model on all rows, and save it")}},
             {"Columns", options_of(options_.columns)},
             {"Comparing", options_of(options_)},
             {"Reading", options_of(reading_)}}};
  }

  void run(Console& console) override {
    if (output_ == "-") throw InputError("the ranking goes to standard output, so -o needs a file");
    options_.train_best = !output_.empty();
    if (options_.train_best) {
      refuse_overwriting(output_, {data_, reading_.labels});
      check_writable(output_);
    }
    const Table data = read_for_training(data_, {.columns = options_.columns}, reading_, console.run());
    options_.on_columns = [&](std::span<const ColumnSummary> columns) { console.notice(columns_text(columns)); };
    const Comparison comparison = compare(data, options_, console.run());
    if (comparison.model) comparison.model->save(output_);

    if (console.wants_json()) {
      Json json = ranking_json(comparison);
      if (comparison.model) json["output"] = output_;
      return console.print_json(json);
    }
    console.print(ranking_text(comparison));
    if (comparison.model) console.print(fmt::format("Trained {} on all rows. Saved {}.\n", comparison.best, output_));
  }

 private:
  std::string data_, output_;
  CompareOptions options_;
  ReadOptions reading_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace spinet::cli
