#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output_guards.h"
#include "recall.h"
#include "results.h"
#include "spinet/batches.h"
#include "spinet/dataset.h"
#include "spinet/error.h"
#include "spinet/output_file.h"
#include "spinet/ranks.h"
#include "spinet/report.h"

namespace spinet::cli {
namespace {

using TrainClock = std::chrono::steady_clock;

double seconds_between(TrainClock::time_point start, TrainClock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

/// `path`, or a free name beside it if an older file is there.
std::string unused_name(const std::filesystem::path& path) {
  std::filesystem::path name = path;
  for (int i = 1; std::filesystem::is_regular_file(name); ++i) {
    name = path;
    name.replace_extension(
        fmt::format("interrupted{}{}", i > 1 ? fmt::format("-{}", i) : "", path.extension().string()));
  }
  return name;
}

class TrainCommand : public Command {
 public:
  Usage usage() override {
    return {"train",
            "Train a model on data files",
            "spinet train churn.csv --target Churn -o churn.spinet",
            {files_argument("DATA", data_, "Tables, images or sparse rows; - is standard input")},
            {{"Files",
              {option("output", "MODEL", output_, "The model file to write"),
               option("validation", "FILE", validation_, "Choose the best epoch on these rows instead of a split"),
               option("validation-labels", "FILE", validation_labels_, "Their labels, if they stand apart"),
               option("test", "FILE", test_, "Report on these rows; they never steer training"),
               option("test-labels", "FILE", test_labels_, "Their labels, if they stand apart"),
               option("resume", "MODEL", resume_, "Go on training this model, or finish the run of this checkpoint"),
               option("report", "FILE", report_, "Also write an HTML page of plots, as the report command does")}},
             {"Columns", options_of(options_.columns)},
             {"Training", options_of(options_)},
             {"Reading", options_of(reading_)}},
            /*optional_arguments=*/0,
            /*repeats_last=*/true,
            /*takes_memory=*/true};
  }

  bool shares_work() const override { return true; }

  void run(Console& console) override {
    if (std::error_code absent; output_ != "-" && !std::filesystem::is_other(output_, absent))
      options_.checkpoint = output_ + ".checkpoint";
    check_files(console);
    const TrainClock::time_point start = TrainClock::now();
    std::optional<Model> resumed;
    if (!resume_.empty()) options_.resume = &resumed.emplace(Model::load(resume_));
    const Dataset data(data_, options_, reading_, console.run());
    is_streamed_ = data.is_streamed();
    std::optional<Dataset> validation;
    std::optional<Dataset> test;
    if (!validation_.empty())
      validation.emplace(data, validation_, options_, beside(validation_labels_), console.run());
    if (!test_.empty()) test.emplace(data, test_, options_, beside(test_labels_), console.run());
    options_.validation = validation ? &validation->table() : nullptr;
    options_.test = test ? &test->table() : nullptr;
    options_.on_columns = [&](std::span<const ColumnSummary> columns) { console.notice(columns_text(columns)); };

    const auto earlier_checkpoint = checkpoint_time();
    const TrainClock::time_point read = TrainClock::now();
    const Model model = train(data, options_, console.interruptible_run());
    seconds_ = {seconds_between(start, read), seconds_between(read, TrainClock::now())};
    if (Ranks* ranks = console.run().ranks) ranks->gather("");  // throws if a rank has failed, so nothing is saved
    if (!console.leads()) return;
    if (model.history().interrupted) output_ = unused_name(output_);
    model.save(output_);
    if (!model.history().interrupted && (resumes_checkpoint() || checkpoint_time() != earlier_checkpoint))
      std::filesystem::remove(options_.checkpoint);

    std::optional<Evaluation> tested;
    if (test) tested = evaluate(model, *test, console);
    if (!report_.empty() && !model.history().interrupted)  // before printing, which a closed pipe would end
      write_report(model, (test ? *test : (validation ? *validation : data)).table(), !test && !validation, console);
    if (console.wants_json()) {
      print_json(console, model, tested);
    } else {
      print_text(console, model, tested);
    }
    if (model.history().interrupted) throw Error(fmt::format("interrupted; the best model so far is in {}", output_));
  }

 private:
  std::filesystem::file_time_type checkpoint_time() const {
    std::error_code absent;
    return std::filesystem::last_write_time(options_.checkpoint, absent);
  }

  bool resumes_checkpoint() const {
    std::error_code absent;
    return options_.resume != nullptr && options_.resume->history().interrupted &&
           std::filesystem::equivalent(resume_, options_.checkpoint, absent);
  }

  void check_files(Console& console) const {
    if (output_.empty()) throw InputError("name the model file to write, with -o MODEL");
    if (output_ == "-" && console.wants_json()) throw InputError("-o - and --json would share standard output");
    if (test_.empty() && !test_labels_.empty()) throw InputError("--test-labels needs --test");
    if (validation_.empty() && !validation_labels_.empty()) throw InputError("--validation-labels needs --validation");
    std::vector<std::string> inputs(data_.begin(), data_.end());
    inputs.insert(inputs.end(), {reading_.labels, validation_, validation_labels_, test_, test_labels_, resume_});
    if (std::ranges::count(inputs, "-") > 1) throw InputError("only one file can come from standard input (-)");
    for (const std::string& input : inputs) {
      refuse_overwriting(output_, {input});
      const bool is_resumed = &input == &inputs.back();  // a resumed checkpoint is meant to be replaced
      if (!is_resumed) refuse_overwriting(options_.checkpoint, {input});
      if (!report_.empty()) check_report_path(report_, output_, {input});
    }
    refuse_model_over_data(output_, data_);
    if (!console.leads()) return;
    for (const std::string& path : {output_, report_}) check_writable(path);
    const bool has_checkpoint = std::filesystem::is_regular_file(options_.checkpoint);
    if (has_checkpoint && resume_ == output_ && !std::filesystem::exists(resume_))
      throw InputError(
          fmt::format("there is no {}; to finish its run, give --resume {}", resume_, options_.checkpoint));
    if (has_checkpoint && resume_.empty()) {
      console.notice(
          fmt::format("This run starts afresh; --resume {} would finish an earlier one.", options_.checkpoint));
    }
  }

  ReadOptions beside(const std::string& labels) const {
    ReadOptions reading = reading_;
    reading.labels = labels;
    reading.rows.reset();
    return reading;
  }

  /// On all the test rows, also where training had only their sample, unless they came through a pipe.
  Evaluation evaluate(const Model& model, const Dataset& test, Console& console) const {
    const Run run{.threads = console.run().threads, .memory = console.run().memory};
    const bool is_whole = test.table().rows() == test.rows();
    if (is_whole || test_ == "-" || std::filesystem::is_other(test_)) return model.evaluate(test.table(), run);
    TableReader rows = reader_for(model, {test_}, beside(test_labels_), run);
    return spinet::evaluate(model, rows, run);
  }

  void write_report(const Model& model, const Table& rows, bool trained_on, Console& console) const {
    const Run run{.seed = console.run().seed, .threads = console.run().threads};
    OutputFile file(report_);
    file.write(report_html(model, {std::filesystem::path(output_).filename(), &rows, trained_on}, run));
    file.commit();
  }

  void print_json(Console& console, const Model& model, const std::optional<Evaluation>& tested) const {
    Json json{{"model", model.kind()}, {"task", name_of(model.task())}, {"output", output_}};
    json["ranks"] = console.rank_count();
    json["streamed"] = is_streamed_;
    json["settings"] = model.settings();
    json["seconds"] = {{"read", seconds_.read}, {"fit", seconds_.fit}};
    if (tested) json["test"] = evaluation_json(*tested);
    json["columns"] = columns_json(model.columns());
    if (model.kind() == "hopfield") json["memory"] = memory_json(model, console.run());
    add_history(json, model.history());
    console.print_json(json);
  }

  void print_text(Console& console, const Model& model, const std::optional<Evaluation>& tested) const {
    const History& history = model.history();
    std::string text = fmt::format("Trained {} on {} row{} in {:.2f} s", model.kind(), history.rows,
                                   history.rows == 1 ? "" : "s", seconds_.fit);
    if (history.kept_epoch > 0)
      text += fmt::format(", keeping epoch {} of {}", history.kept_epoch, history.epochs.size());
    text += fmt::format(". Saved {}.\n", output_);
    if (history.kept_epoch > 0) {
      const Epoch& kept = history.epochs[history.kept_epoch - 1];
      Figures figures = kept.validation.empty() ? kept.training : kept.validation;
      std::erase_if(figures, [](const auto& figure) { return figure.first == "brier" || figure.first == "log_loss"; });
      text += figures_text(figures, kept.validation.empty() ? "training " : "validation ");
    }
    if (model.kind() == "hopfield") text += memory_text(model, console.run());
    if (tested) text += figures_text(tested->figures, "test ");
    if (output_ == "-") return console.notice(text);
    console.print(text);
  }

  std::vector<std::filesystem::path> data_;
  bool is_streamed_ = false;
  std::string output_, validation_, validation_labels_, test_, test_labels_, resume_, report_;
  TrainOptions options_;
  ReadOptions reading_;
  struct {
    double read = 0;
    double fit = 0;
  } seconds_;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace spinet::cli
