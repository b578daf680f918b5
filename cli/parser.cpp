#include "parser.h"

#include <CLI/CLI.hpp>
#include <iostream>

#include "command.h"
#include "spinet/error.h"

namespace spinet::cli {
namespace {

CLI::Option* add_option(CLI::App& app, const std::string& names, const Option& option) {
  if (option.placeholder.empty())
    return app.add_flag_callback(
        names, [&] { option.set("true"); }, option.help);
  const auto set = [&option, names](const std::string& text) {
    try {
      option.set(text);
    } catch (const InputError& error) {
      throw InputError(names + ": " + error.what());
    }
  };
  return app.add_option_function<std::string>(names, set, option.help)->type_name(option.placeholder);
}

CLI::Option* add_repeated_argument(CLI::App& app, const Option& option) {
  const auto set = [&option](const std::vector<std::string>& values) {
    for (const std::string& value : values) option.set(value);
  };
  return app.add_option_function<std::vector<std::string>>(option.name, set, option.help)
      ->type_name(option.placeholder);
}

CLI::App* add_subcommand(CLI::App& app, const Usage& usage) {
  CLI::App* command = app.add_subcommand(usage.name, usage.summary)->footer("Example:\n  " + usage.example);
  for (std::size_t i = 0; i < usage.arguments.size(); ++i) {
    const Option& argument = usage.arguments[i];
    (usage.repeats_argument(i) ? add_repeated_argument(*command, argument)
                               : add_option(*command, argument.name, argument))
        ->required(usage.requires_argument(i));
  }
  for (const OptionGroup& group : usage.groups) {
    for (const Option& option : group.options) {
      add_option(*command, (option.name == "output" ? "-o,--" : "--") + option.name, option)->group(group.title);
    }
  }
  return command;
}

}  // namespace

std::optional<std::size_t> parse_command_line(int argc, char** argv, const std::vector<Usage>& usages,
                                              const std::string& version) {
  CLI::App app("From a data file to a small, accurate model.", "spinet");
  app.set_version_flag("--version", version);
  app.footer("Example:\n  spinet train churn.csv --target Churn -o churn.spinet");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  std::vector<CLI::App*> commands;
  commands.reserve(usages.size());
  for (const Usage& usage : usages) commands.push_back(add_subcommand(app, usage));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    if (!std::cout.flush()) throw Error("cannot write standard output");
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-') {
      std::string names;
      for (const Usage& usage : usages) names += (names.empty() ? "" : ", ") + usage.name;
      throw InputError("there is no subcommand '" + std::string(argv[1]) + "', only " + names + "; see --help");
    }
    throw InputError(std::string(error.what()) + "; see --help");
  }
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (commands[i]->parsed()) return i;
  }
  throw InputError("name a subcommand\n\n" + app.help());
}

}  // namespace spinet::cli
