#include "command.h"

namespace spinet::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(anneal_command());
  return commands;
}

}  // namespace spinet::cli
