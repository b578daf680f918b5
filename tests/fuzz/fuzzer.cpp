// libFuzzer's entry points. `fuzzer --target=NAME` takes a table's format, "problem", "model" or "checkpoint".

#include "fuzzer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <span>
#include <stdexcept>

#include "core/threads.h"
#include "spinet/option.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace spinet::fuzz {
namespace {

std::string chosen_target;

void try_input(std::string_view bytes) {
  if (chosen_target == "model") return try_model(bytes);
  if (chosen_target == "checkpoint") return try_checkpoint(bytes);
  if (chosen_target == "problem") return try_problem(bytes);
  try_table(from_name<FileFormat>(chosen_target), bytes);
}

}  // namespace

std::string mutate_bytes(std::string bytes, std::size_t room) {
  const std::size_t size = bytes.size();
  bytes.resize(size + room);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

std::filesystem::path as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
          "the input is written");
  return "/proc/self/fd/" + std::to_string(file);
}

void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error("expected that " + std::string(what));
}

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  constexpr std::string_view kFlag = "--target=";
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (argument.starts_with(kFlag)) chosen_target = argument.substr(kFlag.size());
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  run_with_threads(1, [&] { try_input({reinterpret_cast<const char*>(data), size}); });
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  if (chosen_target != "model") return LLVMFuzzerMutate(data, size, max_size);
  char* text = reinterpret_cast<char*>(data);
  return mutate_model({text, size}, seed).copy(text, max_size);
}

}  // namespace spinet::fuzz
// NOLINTEND(readability-identifier-naming)
