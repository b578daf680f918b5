#include <nlohmann/json.hpp>

#include "command.h"
#include "results.h"

namespace spinet::cli {
namespace {

class EvaluateCommand : public Command {
 public:
  Usage usage() override {
    return {"evaluate",
            "Measure a model on rows whose answers are known",
            "spinet evaluate churn.spinet held-out.csv",
            {option("MODEL", "FILE", model_, "A model file"), option("DATA", "FILE", data_, "Rows with their targets")},
            {{"Reading", options_of(reading_)}}};
  }

  void run(Console& console) override {
    const Model model = Model::load(model_);
    const Evaluation evaluation = model.evaluate(model.read(data_, reading_, console.run()), console.run());
    console.wants_json() ? console.print_json(evaluation_json(evaluation)) : console.print(evaluation_text(evaluation));
  }

 private:
  std::string model_, data_;
  ReadOptions reading_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() { return std::make_unique<EvaluateCommand>(); }

}  // namespace spinet::cli
