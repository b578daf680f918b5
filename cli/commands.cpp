#include "command.h"

namespace spinet::cli {

std::unique_ptr<Command> train_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> evaluate_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> manual_command();
std::unique_ptr<Command> recall_command();
std::unique_ptr<Command> sample_command();

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(train_command());
  commands.push_back(predict_command());
  commands.push_back(evaluate_command());
  commands.push_back(compare_command());
  commands.push_back(info_command());
  commands.push_back(export_command());
  commands.push_back(report_command());
  commands.push_back(recall_command());
  commands.push_back(sample_command());
  commands.push_back(anneal_command());
  commands.push_back(manual_command());
  return commands;
}

Option files_argument(std::string name, std::vector<std::filesystem::path>& files, std::string help) {
  return {std::move(name), "FILE", std::move(help), [&files](std::string_view file) { files.emplace_back(file); },
          [&files] { return !files.empty(); }};
}

std::vector<Usage> usages_of(const std::vector<std::unique_ptr<Command>>& commands, Console& console) {
  std::vector<Usage> usages;
  for (const auto& command : commands) {
    usages.push_back(command->usage());
    if (usages.back().takes_memory) usages.back().groups.push_back({"Large data", {console.memory_option()}});
    usages.back().groups.push_back({"Everywhere", console.options()});
  }
  return usages;
}

}  // namespace spinet::cli
