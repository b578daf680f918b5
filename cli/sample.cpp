#include <nlohmann/json.hpp>

#include "command.h"
#include "output_guards.h"
#include "spinet/boltzmann.h"
#include "spinet/error.h"
#include "table_output.h"

namespace spinet::cli {
namespace {

class SampleCommand : public Command {
 public:
  Usage usage() override {
    return {"sample",
            "Draw new rows from a Boltzmann machine",
            "spinet sample votes.spinet --count 100 --clamp party=democrat -o drawn.csv",
            {option("MODEL", "FILE", model_, "A boltzmann or rbm model")},
            {{"Sampling", options_of(options_)},
             {"Output",
              {option("output", "FILE", output_, "Where to write: CSV, or a sheet of pictures for a .png name"),
               option("width", "N", width_, "Pixels in a row of a picture, where the rows came from a table")}}}};
  }

  void run(Console& console) override {
    refuse_overwriting(output_, {model_});
    refuse_other_pictures(output_);
    if (width_ && !names_png(output_)) throw InputError("--width shapes pictures; give -o a name that ends in .png");
    const Model model = Model::load(model_);
    OutputFile file(output_);
    const Table table = sample(model, options_, console.run());
    if (names_png(output_)) {
      file.write(table_sheet(model, {&table, 1}, width_));
    } else if (console.wants_json()) {
      write_json(table, file);
    } else {
      write_csv(table, file);
    }
    file.commit();
    if (names_png(output_) && console.wants_json()) console.print_json({{"rows", table.rows()}, {"output", output_}});
  }

 private:
  static void write_csv(const Table& table, OutputFile& file) {
    std::string text;
    CsvWriter out(text);
    for (const std::string& name : column_names(table)) out.text(name);
    out.end_row();
    for (std::size_t row = 0; row < table.rows(); ++row) {
      write_cells(table, row, out);
      out.end_row();
      drain(text, file);
    }
    file.write(text);
  }

  static void write_json(const Table& table, OutputFile& file) {
    Json json{{"rows", table.rows()}, {"columns", column_names(table)}};
    Json& samples = json["samples"];
    for (std::size_t row = 0; row < table.rows(); ++row) samples.push_back(cells_json(table, row));
    file.write(json.dump() + '\n');
  }

  std::string model_;
  std::string output_ = "-";
  std::optional<std::size_t> width_;
  SampleOptions options_;
};

}  // namespace

std::unique_ptr<Command> sample_command() { return std::make_unique<SampleCommand>(); }

}  // namespace spinet::cli
