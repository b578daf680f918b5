#include "spinet/report.h"
#include "output_guards.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "command.h"
#include "spinet/error.h"
#include "spinet/model.h"
#include "spinet/output_file.h"

namespace spinet::cli {
namespace {

class ReportCommand : public Command {
 public:
  Usage usage() override {
    return {"report",
            "Write a page of plots about a model, as one HTML file",
            "spinet report churn.spinet test.csv -o churn.html",
            {option("MODEL", "FILE", model_, "A model file"), option("DATA", "FILE", data_, "Rows to judge it on")},
            {{"Output", {option("output", "FILE", output_, "The page to write")}}, {"Reading", options_of(reading_)}},
            /*optional_arguments=*/1};
  }

  void run(Console& console) override {
    if (output_.empty()) throw InputError("name the page to write, with -o FILE.html");
    if (output_ == "-" && console.wants_json()) throw InputError("-o - and --json would share standard output");
    refuse_overwriting(output_, {model_, data_, reading_.labels});
    OutputFile file(output_);
    const Model model = Model::load(model_);
    ReportOptions options{.title = std::filesystem::path(model_).filename()};
    std::optional<Table> data;
    if (!data_.empty()) options.data = &data.emplace(model.read(data_, reading_, console.run()));
    file.write(report_html(model, options, console.run()));
    file.commit();
    if (console.wants_json()) return console.print_json({{"output", output_}});
    if (output_ != "-") console.print(fmt::format("Wrote {}.\n", output_));
  }

 private:
  std::string model_, data_, output_;
  ReadOptions reading_;
};

}  // namespace

void check_report_path(const std::string& report, const std::string& output,
                       std::initializer_list<std::string_view> inputs) {
  const auto resolved = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (report == "-" || resolved(report) == resolved(output)) throw InputError("--report needs a file of its own");
  refuse_overwriting(report, inputs);
}

std::unique_ptr<Command> report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace spinet::cli
