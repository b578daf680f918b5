#include "spinet/anneal.h"
#include "output_guards.h"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "command.h"
#include "spinet/csv_writer.h"
#include "spinet/output_file.h"
#include "spinet/report.h"

namespace spinet::cli {
namespace {

bool is_graph(const Problem& problem) { return problem.kind == ProblemKind::maxcut; }

Json solution_json(const Solution& solution) {
  Json json = {{"energy", solution.energy}};
  if (solution.cut) json["cut"] = *solution.cut;
  json["state"] = solution.state;
  return json;
}

class Anneal : public Command {
 public:
  Usage usage() override {
    std::vector<Option> search = options_of(options_);
    search.push_back(option("start", "STATE|FILE", start_, "Start from values such as 0,1,1, or from a CSV of states"));
    search.push_back(option("clamp", "NAME=VALUE,...", clamps_, "Hold variables at these values"));
    return {"anneal",
            "Solve an Ising, QUBO or max-cut problem by simulated annealing",
            "spinet anneal G22.txt --time 10 -o sides.csv",
            {option("PROBLEM", "FILE", path_, "An edge list, a .qubo file, COO text, or a square matrix")},
            {{"Files", with_output(options_of(reading_))}, {"Annealing", std::move(search)}}};
  }

  bool shares_work() const override { return true; }

  void run(Console& console) override {
    options_.trace = !report_.empty();
    if (console.leads()) {
      check_files();
      problem_ = read_problem(path_, reading_, console.run());
      options_.clamps = parse_clamps(clamps_, problem_);
      if (!start_.empty()) options_.starts = read_starts();
    }
    result_ = anneal(problem_, options_, console.interruptible_run());
    ranks_ = console.rank_count();
    if (console.leads()) write_results(console);
  }

 private:
  void check_files() const {
    refuse_overwriting(output_, {path_, start_});
    if (!report_.empty()) check_report_path(report_, output_, {path_, start_});
    for (const std::string& path : {output_, report_}) check_writable(path);
  }

  static void write_file(const std::string& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
  }

  void write_results(Console& console) const {
    const bool to_file = output_ != "-";
    if (to_file) {
      write_file(output_, output_.ends_with(".json")
                              ? json().dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'
                              : csv());
    }
    if (!report_.empty()) write_file(report_, report_html(problem_, result_, std::filesystem::path(path_).filename()));
    if (console.wants_json()) return console.print_json(json());
    if (to_file) return console.print(summary() + '\n');
    console.print(csv());
    console.notice(summary());
  }

  std::vector<Option> with_output(std::vector<Option> options) {
    options.push_back(option("output", "FILE", output_, "Write the states here: CSV, or JSON for a .json name"));
    options.push_back(option("report", "FILE", report_, "Write an HTML page that plots energy against temperature"));
    return options;
  }

  std::vector<Assignment> read_starts() const {
    std::error_code absent;
    const bool is_list = start_.find_first_not_of("0123456789+-,. ") == std::string::npos && start_ != "-";
    if (is_list && !std::filesystem::exists(start_, absent)) return {parse_state(start_, problem_)};
    return read_states(start_, problem_);
  }

  bool maximized() const { return options_.maximize || is_graph(problem_); }
  std::string_view objective() const { return is_graph(problem_) ? "cut" : "energy"; }

  std::string csv() const {
    std::string text;
    CsvWriter writer(text);
    if (is_graph(problem_)) writer.text("cut");
    writer.text("energy");
    for (std::size_t i = 0; i < problem_.variables; ++i) writer.text(problem_.name(i));
    writer.end_row();
    const auto write_row = [&](const Assignment& state, double energy, double cut) {
      if (is_graph(problem_)) writer.number(cut);
      writer.number(energy);
      for (const std::int8_t value : state) writer.integer(value);
      writer.end_row();
    };
    for (std::size_t read = 0; read < result_.states.size(); ++read) {
      write_row(result_.states[read], result_.energies[read], is_graph(problem_) ? result_.cuts[read] : 0);
    }
    if (options_.all) return text;
    for (const Solution& solution : result_.top) write_row(solution.state, solution.energy, solution.cut.value_or(0));
    return text;
  }

  Json json() const {
    Json json = {{"kind", name_of(problem_.kind)},
                 {"objective", objective()},
                 {"sense", maximized() ? "maximize" : "minimize"},
                 {"variables", problem_.variables},
                 {"terms", problem_.terms.size()},
                 {"reads", result_.energies.size()},
                 {"sweeps", result_.sweeps},
                 {"temperatures", {{"first", result_.first_temperature}, {"last", result_.last_temperature}}},
                 {"seconds", {{"solve", result_.seconds}}},
                 {"ranks", ranks_},
                 {"optimal", result_.optimal},
                 {"interrupted", result_.interrupted}};
    if (options_.target) json["reached_target"] = result_.reached_target;
    if (problem_.names.empty()) {
      json["first_number"] = problem_.first_number;
    } else {
      json["names"] = problem_.names;
    }
    json["best"] = solution_json(result_.best);
    if (options_.top > 1) {
      for (const Solution& solution : result_.top) json["top"].push_back(solution_json(solution));
    }
    json["energies"] = result_.energies;
    if (is_graph(problem_)) json["cuts"] = result_.cuts;
    if (options_.all) json["states"] = result_.states;
    return json;
  }

  std::string summary() const {
    constexpr std::array kSubjects{"an Ising problem", "a QUBO", "a graph"};
    const std::string sweeps = result_.sweeps > 0 ? fmt::format(" of up to {} sweeps", result_.sweeps) : "";
    std::string text = fmt::format(
        "{} the {} of {} with {} {} and {} {}\nbest {} {:.15g}, from {} reads{} in {:.3g} s",
        maximized() ? "maximised" : "minimised", objective(), kSubjects[static_cast<std::size_t>(problem_.kind)],
        problem_.variables, is_graph(problem_) ? "nodes" : "variables", problem_.terms.size(),
        is_graph(problem_) ? "edges" : "terms", objective(), result_.best.cut.value_or(result_.best.energy),
        result_.energies.size(), sweeps, result_.seconds);
    if (ranks_ > 1) text += fmt::format(" on {} ranks", ranks_);
    if (result_.optimal) text += "; proven optimal";
    if (options_.target) text += result_.reached_target ? "; the target was met" : "; the target was not met";
    if (result_.interrupted) text += "; interrupted";
    return text;
  }

  std::string path_;
  std::string output_ = "-";
  std::string report_;
  std::string start_;
  std::string clamps_;
  ProblemOptions reading_;
  AnnealOptions options_;
  Problem problem_;
  AnnealResult result_;
  std::size_t ranks_ = 1;
};

}  // namespace

std::unique_ptr<Command> anneal_command() { return std::make_unique<Anneal>(); }

}  // namespace spinet::cli
