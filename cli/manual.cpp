// The man page and the shells' completions, written from the commands' own usage.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "command.h"

namespace spinet::cli {
namespace {

enum class Manual { man, bash, zsh, fish };
constexpr auto names_of(Manual /*tag*/) { return std::to_array<std::string_view>({"man", "bash", "zsh", "fish"}); }

/// Puts `before` in front of each of `special`.
std::string escaped(std::string_view text, std::string_view special, std::string_view before = "\\") {
  std::string result;
  for (const char c : text) result.append(special.find(c) == special.npos ? "" : before).push_back(c);
  return result;
}

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text)
    result += c == '\\' ? "\\e" : (c == '-' ? "\\-" : (c == '\'' ? "\\(aq" : std::string(1, c)));
  return result;
}

std::vector<const Option*> all_options(const Usage& usage) {
  std::vector<const Option*> options;
  for (const OptionGroup& group : usage.groups) {
    for (const Option& option : group.options) options.push_back(&option);
  }
  return options;
}

std::vector<std::string> spellings(const Option& option) {
  if (option.name == "output") return {"-o", "--output"};
  return {"--" + option.name};
}

/// The values that an option takes, with spaces between them; empty where they are not listed.
/// A word in capitals, as in "CHAR|none", is no value.
std::string choices_of(const Option& option) {
  if (option.placeholder.find('|') == std::string::npos) return "";
  std::vector<std::string> choices;
  std::istringstream words(option.placeholder);
  for (std::string word; std::getline(words, word, '|');) {
    if (word[0] < 'A' || word[0] > 'Z') choices.push_back(word);
  }
  return fmt::format("{}", fmt::join(choices, " "));
}

std::string man_entries(std::span<const Option> options, bool positional) {
  std::string text;
  for (const Option& option : options) {
    const std::string names = positional ? option.name : fmt::format("{}", fmt::join(spellings(option), ", "));
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(names), roff(positional ? "" : option.placeholder),
                        roff(option.help));
  }
  return text;
}

std::string man_page(const std::vector<Usage>& usages) {
  std::string text = fmt::format(".TH SPINET 1 \"\" \"spinet {}\" \"User Commands\"\n.nh\n.ad l\n", version());
  text += ".SH NAME\nspinet \\- from a data file to a small, accurate model\n.SH SYNOPSIS\n.nf\n";
  for (const Usage& usage : usages) {
    text += fmt::format("\\fBspinet {}\\fR", usage.name);
    for (std::size_t i = 0; i < usage.arguments.size(); ++i) {
      text += fmt::format(fmt::runtime(usage.requires_argument(i) ? " \\fI{}\\fR" : " [\\fI{}\\fR]"),
                          usage.arguments[i].name + (usage.repeats_argument(i) ? "..." : ""));
    }
    text += " [\\fIoptions\\fR]\n";
  }
  text += ".fi\n";
  const auto has_group = [](const Usage& usage, std::string_view title) {
    return std::ranges::find(usage.groups, title, &OptionGroup::title) != usage.groups.end();
  };
  std::string shared;  // the groups that are the same wherever they appear
  for (const Usage& usage : usages) {
    text +=
        fmt::format(".SH spinet {}\n{}.\n.PP\n.EX\n{}\n.EE\n", usage.name, roff(usage.summary), roff(usage.example));
    if (has_group(usage, "Reading")) text += ".PP\nIt takes the options under READING too.\n";
    text += man_entries(usage.arguments, true);
    for (const OptionGroup& group : usage.groups) {
      const char* section = group.title == "Reading"
                                ? ".SH READING\n"
                                : (group.title == "Everywhere" ? ".SH OPTIONS OF EVERY COMMAND\n" : nullptr);
      if (section == nullptr) {
        text += fmt::format(".SS {}\n{}", roff(group.title), man_entries(group.options, false));
      } else if (shared.find(section) == shared.npos) {
        shared += section + man_entries(group.options, false);
      }
    }
  }
  return text + shared +
         ".SH ENVIRONMENT\n.TP\n.B SPINET_SIMD\nThe widest instruction set to use, such as AVX2.\n"
         ".SH EXIT STATUS\n0 for success, 2 for bad usage or input, 1 for any other failure.\n";
}

std::string bash_completion(const std::vector<Usage>& usages) {
  std::string commands;
  std::string values;
  std::string options;
  for (const Usage& usage : usages) {
    commands += usage.name + " ";
    options += fmt::format("    {},*,-*) words='--help", usage.name);
    for (const Option* option : all_options(usage)) {
      options += fmt::format(" {}", fmt::join(spellings(*option), " "));
      if (choices_of(*option).empty()) continue;
      values += fmt::format("    {},--{},*) words='{}' ;;\n", usage.name, option->name, choices_of(*option));
    }
    options += "' ;;\n";
  }
  return fmt::format(R"(_spinet() {{
  local words=
  case ${{COMP_WORDS[1]}},$3,$2 in
{}{}  esac
  ((COMP_CWORD == 1)) && words='{}--help --version'
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -o default -F _spinet spinet
)",
                     values, options, commands);
}

std::string zsh_completion(const std::vector<Usage>& usages) {
  const auto quoted = [](const std::string& text) { return "\"" + escaped(text, "\"$`\\") + "\""; };
  std::string commands;
  std::string cases;
  for (const Usage& usage : usages) {
    commands += "\n    " + quoted(usage.name + ":" + usage.summary);
    cases += fmt::format("  {}) _arguments '*:file:_files' --help", usage.name);
    for (const Option* option : all_options(usage)) {
      const std::string action = choices_of(*option).empty() ? "_files" : "(" + choices_of(*option) + ")";
      for (const std::string& name : spellings(*option)) {
        cases += " \\\n    " + quoted(name + "[" + escaped(option->help, "[]") + "]" +
                                      (option->placeholder.empty() ? "" : ":value:" + action));
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(
      "#compdef spinet\nif ((CURRENT == 2)); then\n  local -a subcommands=({})\n  _describe command subcommands\n  "
      "return\nfi\n"
      "shift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      commands, cases);
}

std::string fish_completion(const std::vector<Usage>& usages) {
  std::string text;
  for (const Usage& usage : usages) {
    text += fmt::format("complete -c spinet -n __fish_use_subcommand -f -a {} -d '{}'\n", usage.name,
                        escaped(usage.summary, "'\\"));
    for (const Option* option : all_options(usage)) {
      const std::string value = choices_of(*option).empty() ? " -r" : " -x -a '" + choices_of(*option) + "'";
      text += fmt::format("complete -c spinet -n '__fish_seen_subcommand_from {}'{} -l {}{} -d '{}'\n", usage.name,
                          option->name == "output" ? " -s o" : "", option->name,
                          option->placeholder.empty() ? "" : value, escaped(option->help, "'\\"));
    }
  }
  return text;
}

class ManualCommand : public Command {
 public:
  Usage usage() override {
    return {"manual",
            "Print the man page, or a shell's completion script",
            "source <(spinet manual bash)",
            {option("FORM", detail::join_choices(names_of(form_)), form_, "man, bash, zsh or fish")}};
  }

  void run(Console& console) override {
    const auto commands = all_commands();
    constexpr std::array kWriters{man_page, bash_completion, zsh_completion, fish_completion};
    console.print(kWriters[static_cast<std::size_t>(form_)](usages_of(commands, console)));
  }

 private:
  Manual form_ = Manual::man;
};

}  // namespace

std::unique_ptr<Command> manual_command() { return std::make_unique<ManualCommand>(); }

}  // namespace spinet::cli
