#include "recall.h"

#include <fmt/format.h>

#include <map>

#include "command.h"
#include "output_guards.h"
#include "spinet/error.h"

namespace spinet::cli {
namespace {

using RecallServer = void (*)(const RecallRequest&, Console&);

RecallServer recall_server(const Model& model) {
  static const std::map<std::string_view, RecallServer> servers{
      {"hopfield", recall_patterns}, {"boltzmann", recall_cells}, {"rbm", recall_cells}};
  const auto found = servers.find(model.kind());
  if (found != servers.end()) return found->second;
  throw InputError(
      fmt::format("recall needs a hopfield, boltzmann or rbm model, and this is {}; use spinet predict", model.kind()));
}

class RecallCommand : public Command {
 public:
  Usage usage() override {
    return {
        "recall",
        "Repair noisy patterns, or fill in empty cells",
        "spinet recall letters.spinet smudged.csv -o before-after.png",
        {option("MODEL", "FILE", model_, "A Hopfield memory or a Boltzmann machine"),
         option("PROBES", "FILE", probes_,
                "A table, an image, a folder of images or text grids; an empty cell is unknown")},
        {{"Output",
          {option("output", "FILE", output_, "Where to write: CSV, or for a .png name each probe beside its result"),
           option("width", "N", width_, "Pixels in a row of a picture, where the patterns came from a table")}},
         {"Recall", options_of(options_)},
         {"Reading", options_of(reading_)}}};
  }

  void run(Console& console) override {
    refuse_overwriting(output_, {model_, probes_, reading_.labels});
    refuse_other_pictures(output_);
    const Model model = Model::load(model_);
    const RecallServer serve = recall_server(model);
    serve({model, model.read(probes_, reading_, console.run()), options_, output_, width_}, console);
  }

 private:
  std::string model_, probes_;
  std::string output_ = "-";
  std::optional<std::size_t> width_;
  RecallOptions options_;
  ReadOptions reading_;
};

}  // namespace

std::unique_ptr<Command> recall_command() { return std::make_unique<RecallCommand>(); }

}  // namespace spinet::cli
