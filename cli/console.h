#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/option.h"
#include "spinet/run.h"

namespace spinet::cli {

using Json = nlohmann::ordered_json;

/// The options that every subcommand has, and its two streams: results, and progress with notices.
class Console {
 public:
  Console();

  std::vector<Option> options();
  /// --memory, for the subcommands that keep to a budget.
  Option memory_option();

  bool wants_json() const { return json_; }

  /// Makes this the console of one among several ranks. All but the first then print only errors.
  void join(Ranks& ranks);
  /// Whether this process prints and writes the result: it is alone, or rank 0.
  bool leads() const;
  /// 1 when alone.
  std::size_t rank_count() const;

  /// Seed, threads, ranks, notices and progress for the library.
  Run run();
  /// The same, and from now on the first Ctrl-C asks the job to stop with its best result; a second one kills.
  Run interruptible_run();

  /// Writes to standard output.
  void print(std::string_view text);
  void print_json(const Json& json);
  /// Writes a line to standard error, unless --quiet is given.
  void notice(std::string_view text);
  /// Writes a line to standard error, always.
  void error(std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;

  void show_progress(const Progress& progress);
  void clear_progress();

  Run run_;
  int default_threads_ = 0;
  bool json_ = false;
  bool quiet_ = false;
  bool bar_visible_ = false;
  Clock::time_point progress_start_;
  Clock::time_point progress_shown_;
  double start_fraction_ = 2;  // above any real fraction, so that the first report starts the clock
};

/// Refuses a path that cannot be written, before a long job and not after it. Passes over an empty name.
void check_writable(const std::string& path);

}  // namespace spinet::cli
