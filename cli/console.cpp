#include "console.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "byte_size.h"
#include "spinet/error.h"
#include "spinet/output_file.h"
#include "spinet/ranks.h"
#include "text_table.h"

namespace spinet::cli {
namespace {

std::atomic<bool> interrupted;

void on_interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

/// A job goes on when the reader of its messages has left, as in `spinet train ... 2>&1 | head`.
void write_to_stderr(const std::string& text) {
  const auto earlier = std::signal(SIGPIPE, SIG_IGN);
  std::fputs(text.c_str(), stderr);
  std::signal(SIGPIPE, earlier);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string time_left(double seconds) {
  const auto whole = std::lround(std::min(seconds, 1e9));
  return fmt::format("  {}:{:02} left", whole / 60, whole % 60);
}

}  // namespace

Console::Console() {
  std::signal(SIGXFSZ, SIG_IGN);  // a file that outgrows `ulimit -f` is then an error with a message
  // A file that took the number of a closed standard stream would receive what is printed.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

std::vector<Option> Console::options() {
  return {option("seed", "N", run_.seed, "Seed of every random choice (default 0)"),
          option("threads", "N", run_.threads, "Threads to use (default: every core)"),
          option("json", "", json_, "Print the result as JSON"),
          option("quiet", "", quiet_, "Print no progress and no notices")};
}

void Console::join(Ranks& ranks) {
  run_.ranks = &ranks;
  default_threads_ = share_of_cores(ranks);
  if (!leads() && std::freopen("/dev/null", "w", stdout) == nullptr) throw Error("cannot open /dev/null");
}

bool Console::leads() const { return run_.ranks == nullptr || run_.ranks->index() == 0; }

std::size_t Console::rank_count() const { return run_.ranks == nullptr ? 1 : run_.ranks->count(); }

Option Console::memory_option() {
  return {"memory", "SIZE", "The most memory to take, such as 500M or 2G (default: half of what is free)",
          [this](std::string_view text) { run_.memory = parse_byte_size(text); }, [this] { return run_.memory > 0; }};
}

Run Console::run() {
  Run run = run_;
  if (run.threads == 0) run.threads = default_threads_;
  if (!quiet_ && leads()) {
    run.on_notice = [this](std::string_view text) { notice(text); };
    run.on_progress = [this](const Progress& progress) { show_progress(progress); };
  }
  return run;
}

Run Console::interruptible_run() {
  std::signal(SIGINT, on_interrupt);
  if (run_.ranks != nullptr) std::signal(SIGTERM, on_interrupt);  // what mpirun makes of Ctrl-C
  run_.stop = &interrupted;
  return run();
}

void Console::print(std::string_view text) {
  clear_progress();
  OutputFile output("-");
  output.write(text);
  output.commit();
}

void Console::print_json(const Json& json) { print(json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'); }

void Console::notice(std::string_view text) {
  if (!quiet_ && leads()) error(text);
}

void Console::error(std::string_view text) {
  clear_progress();
  write_to_stderr(printable(text, "\n") + '\n');
}

void Console::show_progress(const Progress& progress) {
  using namespace std::chrono_literals;
  static const bool on_terminal = isatty(STDERR_FILENO) == 1;
  const Clock::time_point now = Clock::now();
  if (progress.fraction < start_fraction_) {
    start_fraction_ = progress.fraction;
    progress_start_ = now;
  } else if (progress.fraction < 1 && now - progress_shown_ < (on_terminal ? 100ms : 1000ms)) {
    return;
  }
  progress_shown_ = now;
  if (!on_terminal) return error(progress.status);

  constexpr std::size_t kBarWidth = 20;
  const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
  const std::string filled(static_cast<std::size_t>(fraction * kBarWidth), '#');
  std::string line = fmt::format("[{:-<{}}] {}", filled, kBarWidth, progress.status);
  if (fraction > start_fraction_) {
    const std::chrono::duration<double> spent = now - progress_start_;
    line += time_left(spent.count() * (1 - fraction) / (fraction - start_fraction_));
  }
  std::fputs(fmt::format("\r{}\x1b[K", line.substr(0, terminal_width() - 1)).c_str(), stderr);
  bar_visible_ = true;
}

void Console::clear_progress() {
  if (std::exchange(bar_visible_, false)) std::fputs("\r\x1b[K", stderr);
}

void check_writable(const std::string& path) {
  std::error_code absent;
  if (!path.empty() && !std::filesystem::is_other(path, absent)) OutputFile{path};  // a pipe can be opened only once
}

}  // namespace spinet::cli
