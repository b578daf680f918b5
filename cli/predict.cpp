#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "command.h"
#include "spinet/csv_writer.h"
#include "spinet/error.h"
#include "spinet/explain.h"
#include "spinet/model.h"
#include "spinet/output_file.h"

namespace spinet::cli {
namespace {

/// Builds an array of objects through the calls that CsvWriter takes.
class JsonRows {
 public:
  explicit JsonRows(const std::vector<std::string>& names) : names_(names) {}

  void text(std::string_view cell) { row_[names_[cells_++]] = cell; }
  void number(double value) { row_[names_[cells_++]] = value; }
  void end_row() {
    rows_.push_back(std::exchange(row_, Json()));
    cells_ = 0;
  }
  Json& rows() { return rows_; }

 private:
  const std::vector<std::string>& names_;
  std::size_t cells_ = 0;
  Json row_;
  Json rows_ = Json::array();
};

std::string reasons_text(const Reasons& reasons) {
  std::string text;
  for (const Reason& reason : reasons)
    text += fmt::format("{}{} ({:+.3g})", text.empty() ? "" : "; ", reason.name, reason.weight);
  return text;
}

class PredictCommand : public Command {
 public:
  Usage usage() override {
    return {"predict",
            "Write a model's answer for each row, as CSV",
            "spinet predict churn.spinet new.csv --proba --keep customerID -o answers.csv",
            {option("MODEL", "FILE", model_, "A model file"), option("DATA", "FILE", data_, "The rows to answer for")},
            {{"Output",
              {option("output", "FILE", output_, "Where to write (default: standard output)"),
               option("proba", "", probabilities_, "Add a column p_LABEL for each class"),
               option("explain", "", explains_, "Name the columns or words that weighed most (not for mlp)"),
               option("reasons", "N", reason_count_, "How many of them (default 3)"),
               option("keep", "COLS", reading_.keep_text, "Copy these columns of DATA, after the answers")}},
             {"Reading", options_of(reading_)}}};
  }

  void run(Console& console) override {
    refuse_overwriting(output_, {model_, data_, reading_.labels});
    const Model model = Model::load(model_);
    if (probabilities_ && model.task() != Task::classification) {
      throw InputError("--proba needs a classifier, and this model predicts numbers");
    }
    const Table table = model.read(data_, reading_, console.run());
    for (const std::string& name : reading_.keep_text) kept_.push_back(&table.column(name));
    const Predictions answers = model.predict(table, console.run());
    if (reason_count_) explains_ = true;
    if (explains_)
      reasons_ = explain(model, table, reason_count_.value_or(kUsualReasons), {.threads = console.run().threads});
    OutputFile file(output_);
    console.wants_json() ? write_json(model, answers, file) : write_csv(model, answers, file);
    file.commit();
  }

 private:
  std::vector<std::string> header(const Model& model) const {
    std::vector<std::string> names = model.features();
    const std::vector<std::string> targets = names.empty() ? model.targets() : std::vector<std::string>();
    for (const std::string& name : targets) names.push_back(targets.size() > 1 ? "prediction_" + name : "prediction");
    for (std::size_t c = 0; probabilities_ && c < model.labels().size(); ++c) names.push_back("p_" + model.labels()[c]);
    if (explains_) names.emplace_back("explanation");
    for (const Column* column : kept_) names.push_back(column->name);
    return names;
  }

  template <class Writer>
  void write_row(const Model& model, const Predictions& answers, std::size_t row, Writer& out) const {
    const bool are_features = model.task() == Task::unsupervised;
    if (!answers.classes.empty()) out.text(model.labels()[answers.classes[row]]);
    for (std::size_t i = row * answers.cols; i < (row + 1) * answers.cols; ++i) {
      if (!answers.values.empty()) out.number(answers.values[i]);
      if (probabilities_ || are_features) out.number(answers.probabilities[i]);
    }
    if (explains_) out.text(reasons_text(reasons_[row]));
    for (const Column* column : kept_) {
      if (!column->has_text()) {
        out.number(column->numbers[row]);
      } else {
        out.text(column->codes[row] == Column::kEmpty ? std::string_view() : column->levels[column->codes[row]]);
      }
    }
    out.end_row();
  }

  void write_csv(const Model& model, const Predictions& answers, OutputFile& file) const {
    constexpr std::size_t kFlushBytes = 1 << 16;
    std::string text;
    CsvWriter out(text);
    for (const std::string& name : header(model)) out.text(name);
    out.end_row();
    for (std::size_t row = 0; row < answers.rows; ++row) {
      write_row(model, answers, row, out);
      if (text.size() < kFlushBytes) continue;
      file.write(text);
      text.clear();
    }
    file.write(text);
  }

  void write_json(const Model& model, const Predictions& answers, OutputFile& file) const {
    const std::vector<std::string> names = header(model);
    JsonRows out(names);
    for (std::size_t row = 0; row < answers.rows; ++row) write_row(model, answers, row, out);
    file.write(Json{{"rows", answers.rows}, {"predictions", std::move(out.rows())}}.dump(2) + '\n');
  }

  std::string model_, data_;
  std::string output_ = "-";
  bool probabilities_ = false;
  bool explains_ = false;
  std::optional<std::size_t> reason_count_;
  std::vector<Reasons> reasons_;
  ReadOptions reading_;
  std::vector<const Column*> kept_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<PredictCommand>(); }

}  // namespace spinet::cli
