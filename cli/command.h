#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "console.h"
#include "spinet/option.h"

namespace spinet::cli {

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

/// What a subcommand accepts. The option named "output" also answers to -o.
struct Usage {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> arguments;  ///< Positional, in order.
  std::vector<OptionGroup> groups;
  std::size_t optional_arguments = 0;  ///< The last so many may be left out.
  bool repeats_last = false;           ///< The last argument takes many values, and is set for each: `files_argument`.
  bool takes_memory = false;           ///< Whether it has --memory, which sets `Run::memory`.

  bool repeats_argument(std::size_t i) const { return repeats_last && i + 1 == arguments.size(); }
  bool requires_argument(std::size_t i) const { return i + optional_arguments < arguments.size(); }
};

/// A last argument that collects one or more files.
Option files_argument(std::string name, std::vector<std::filesystem::path>& files, std::string help);

/// A subcommand. Its options point into the object, and are set before `run`.
class Command {
 public:
  virtual ~Command() = default;
  virtual Usage usage() = 0;
  virtual void run(Console& console) = 0;
  /// Whether several ranks may run it together. It then writes files only where the console `leads`.
  virtual bool shares_work() const { return false; }
};

/// Refuses a --report that is standard output, the command's own output or one of its inputs.
void check_report_path(const std::string& report, const std::string& output,
                       std::initializer_list<std::string_view> inputs);

std::unique_ptr<Command> anneal_command();

/// Every subcommand, in the order of the help text.
std::vector<std::unique_ptr<Command>> all_commands();

/// Their usage, with the options that all share.
std::vector<Usage> usages_of(const std::vector<std::unique_ptr<Command>>& commands, Console& console);

}  // namespace spinet::cli
