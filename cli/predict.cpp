#include "command.h"
#include "model_memory.h"
#include "output_guards.h"
#include "quick_start.h"
#include "spinet/batches.h"
#include "spinet/explain.h"
#include "spinet/output_file.h"

namespace spinet::cli {
namespace {

class PredictCommand : public Command {
 public:
  Usage usage() override {
    Usage usage{"predict",
                "Write a model's answer for each row, as CSV",
                "spinet predict churn.spinet new.csv --proba --keep customerID -o answers.csv",
                {option("MODEL", "FILE", model_, "A model file"),
                 files_argument("DATA", data_, "The rows to answer for, in one file or many; - is standard input")},
                {{"Output",
                  {option("output", "FILE", output_, "Where to write (default: standard output)"),
                   option("proba", "", answers_.probabilities, "Add a column p_LABEL for each class"),
                   option("explain", "", explains_, "Name the columns or words that weighed most (not for mlp)"),
                   option("reasons", "N", answers_.reasons, "How many of them (default 3)"),
                   option("keep", "COLS", reading_.keep_text, "Copy these columns of DATA, after the answers")}},
                 {"Reading", options_of(reading_)}}};
    usage.repeats_last = usage.takes_memory = true;
    return usage;
  }

  void run(Console& console) override {
    prepare_heap();
    for (const std::filesystem::path& data : data_)
      refuse_overwriting(output_, {model_, data.native(), reading_.labels});
    refuse_answers_over_data(output_, data_);
    Run run = leave_room_for_model(model_, console.run());
    const Model model = Model::load(model_);
    if (explains_ && !answers_.reasons) answers_.reasons = kUsualReasons;
    answers_.keep = reading_.keep_text;
    answers_.json = console.wants_json();
    if (output_ == "-") run.on_progress = nullptr;  // it would mix with the answers
    // Nobody sees a file before it is whole, so only a stream is worth answering row by row.
    std::error_code absent;
    const bool is_stream = output_ == "-" || std::filesystem::is_other(output_, absent);
    TableReader rows = reader_for(model, data_, reading_, run, is_stream && !answers_.json);
    OutputFile file(output_);
    const auto write = [&](std::string_view text) {
      file.write(text);
      file.flush();
    };
    write_answers(model, rows, answers_, write, run);
    file.commit();
  }

 private:
  std::string model_;
  std::vector<std::filesystem::path> data_;
  std::string output_ = "-";
  bool explains_ = false;
  AnswerOptions answers_;
  ReadOptions reading_;
};

}  // namespace

std::unique_ptr<Command> predict_command() { return std::make_unique<PredictCommand>(); }

}  // namespace spinet::cli
