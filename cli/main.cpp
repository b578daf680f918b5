#include <fmt/format.h>

#include <new>

#include "command.h"
#include "parser.h"
#include "spinet/error.h"

namespace spinet::cli {
namespace {

void run_command_line(int argc, char** argv, Console& console) {
  const auto commands = all_commands();
  const std::vector<Usage> usages = usages_of(commands, console);
  const auto chosen = parse_command_line(argc, argv, usages, fmt::format("spinet {} ({})", version(), simd_level()));
  if (chosen) commands[*chosen]->run(console);
}

}  // namespace
}  // namespace spinet::cli

int main(int argc, char** argv) {
  spinet::cli::Console console;
  const auto fail = [&](std::string_view cause, int status) {
    console.error(fmt::format("spinet: {}", cause));
    return status;
  };
  try {
    spinet::cli::run_command_line(argc, argv, console);
    return 0;
  } catch (const spinet::InputError& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}
