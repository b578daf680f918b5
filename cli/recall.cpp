#include "recall.h"

#include <fmt/format.h>

#include <map>

#include "command.h"
#include "output_guards.h"
#include "spinet/batches.h"
#include "spinet/error.h"
#include "table_output.h"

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
    Usage usage{"recall",
                "Repair noisy patterns, or fill in empty cells",
                "spinet recall letters.spinet smudged.png -o repaired.png",
                {option("MODEL", "FILE", model_, "A Hopfield memory or a Boltzmann machine"),
                 files_argument("PROBES", probes_,
                                "Tables, images, folders of images or text grids; an empty cell is unknown")},
                {{"Output",
                  {option("output", "FILE", output_, "Where to write: CSV, or a picture for a .png name"),
                   option("picture", picture_, "Draw results alone (default for one image), or each beside its probe"),
                   option("width", "N", width_, "Pixels in a row of a picture, where the patterns came from a table")}},
                 {"Recall", options_of(options_)},
                 {"Reading", options_of(reading_)}}};
    usage.repeats_last = true;
    return usage;
  }

  void run(Console& console) override {
    for (const std::filesystem::path& probes : probes_)
      refuse_overwriting(output_, {model_, probes.native(), reading_.labels});
    if (picture_ && !names_png(output_)) throw InputError("--picture needs -o with a name that ends in .png");
    refuse_other_pictures(output_);
    const Model model = Model::load(model_);
    const RecallServer serve = recall_server(model);
    serve({model, read_probes(model, console.run()), options_, output_, width_, picture_}, console);
  }

 private:
  std::vector<Table> read_probes(const Model& model, const Run& run) const {
    std::vector<Table> tables;
    if (probes_.size() == 1) {
      tables.push_back(model.read(probes_[0], reading_, run));
      return tables;
    }
    // The size of a batch follows the memory, which is fixed here so that the results do not.
    Run fixed = run;
    fixed.memory = SIZE_MAX;
    TableReader reader = reader_for(model, probes_, reading_, fixed);
    while (std::optional<Table> batch = reader.next()) tables.push_back(std::move(*batch));
    return tables;
  }

  std::string model_;
  std::vector<std::filesystem::path> probes_;
  std::string output_ = "-";
  std::optional<std::size_t> width_;
  std::optional<Picture> picture_;
  RecallOptions options_;
  ReadOptions reading_;
};

}  // namespace

std::size_t RecallRequest::rows() const {
  std::size_t rows = 0;
  for (const Table& table : probes) rows += table.rows();
  return rows;
}

Run run_from_row(std::size_t first, Run run) {
  run.seed += first;
  return run;
}

std::unique_ptr<Command> recall_command() { return std::make_unique<RecallCommand>(); }

}  // namespace spinet::cli
