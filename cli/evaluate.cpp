#include <nlohmann/json.hpp>

#include "command.h"
#include "model_memory.h"
#include "results.h"
#include "spinet/batches.h"

namespace spinet::cli {
namespace {

class EvaluateCommand : public Command {
 public:
  Usage usage() override {
    Usage usage{"evaluate",
                "Measure a model on rows whose answers are known",
                "spinet evaluate churn.spinet held-out.csv",
                {option("MODEL", "FILE", model_, "A model file"),
                 files_argument("DATA", data_, "Rows with their targets, in one file or many; - is standard input")},
                {{"Reading", options_of(reading_)}}};
    usage.repeats_last = usage.takes_memory = true;
    return usage;
  }

  void run(Console& console) override {
    const Run run = leave_room_for_model(model_, console.run());
    const Model model = Model::load(model_);
    TableReader rows = reader_for(model, data_, reading_, run);
    const Evaluation evaluation = evaluate(model, rows, run);
    if (console.wants_json()) {
      console.print_json(evaluation_json(evaluation));
    } else {
      console.print(evaluation_text(evaluation));
    }
  }

 private:
  std::string model_;
  std::vector<std::filesystem::path> data_;
  ReadOptions reading_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<EvaluateCommand>(); }

}  // namespace spinet::cli
