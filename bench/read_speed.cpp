// Times read_table on one file: read_speed FILE THREADS REPEATS. Prints JSON.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>

#include "spinet/error.h"
#include "spinet/read.h"

namespace {

std::size_t bytes_of(const spinet::Table& table) {
  const auto* sparse = std::get_if<spinet::SparseView>(&table.block.values);
  std::size_t bytes = sparse == nullptr ? 0 : (sparse->offsets[sparse->rows] + sparse->rows) * 8;
  for (const spinet::Column& column : table.columns) {
    bytes += column.numbers.size() * sizeof(double) + column.codes.size() * sizeof(std::int32_t);
    for (const std::string& level : column.levels)
      bytes += sizeof(std::string) + (level.size() > 15 ? level.size() : 0);
  }
  return bytes;
}

// Not getrusage, whose figure starts from that of the parent process.
std::size_t peak_bytes() {
  std::ifstream status("/proc/self/status");
  std::size_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes * 1024;
}

void measure(const char* path, int threads, int repeats) {
  double best = 1e30;
  std::string facts;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    const spinet::Table table = spinet::read_table(path, {}, {.threads = threads});
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (i > 0) continue;
    facts = fmt::format(
        R"("rows": {}, "columns": {}, "numeric": {}, "header": {}, "table_bytes": {}, "peak_bytes": {})", table.rows(),
        table.columns.size(), std::ranges::count_if(table.columns, &spinet::Column::is_numeric), table.has_header,
        bytes_of(table), peak_bytes());
  }
  fmt::print("{{{}, \"seconds\": {}}}\n", facts, best);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw spinet::InputError("usage: read_speed FILE THREADS REPEATS");
  measure(argv[1], std::stoi(argv[2]), std::stoi(argv[3]));
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
