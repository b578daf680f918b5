// A checkpoint's saved state belongs to one build, so an input is a list of changes to one that this build has made.

#include <unistd.h>

#include <cmath>
#include <vector>

#include "fuzzer.h"
#include "pipeline/pipeline.h"
#include "spinet/train.h"

namespace spinet::fuzz {
namespace {

const Table& training_rows() {
  static const Table table{.columns = {{"x", {0.5, 1, 2, NAN, 3, 4}},
                                       text_column("kind", std::array<std::string, 6>{"a", "b", "c", "a", "b", "b"}),
                                       text_column("y", std::array<std::string, 6>{"p", "q", "p", "q", "p", "q"})}};
  return table;
}

/// The last checkpoint of a run of two epochs.
std::string checkpoint_of(TrainOptions options) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("checkpoint-" + std::to_string(getpid()));
  options.columns.target = {"y"};
  options.epochs = 2;
  options.checkpoint_every = 0;
  options.checkpoint = path;
  train(training_rows(), options);
  std::string bytes = Model::load(path).to_bytes();
  std::filesystem::remove(path);
  return bytes;
}

}  // namespace

void try_checkpoint(std::string_view bytes) {
  static const std::vector<std::string> files{
      checkpoint_of({.hidden = {{2}}, .ensemble = 1}),
      checkpoint_of({.recipe = Recipe::plain, .hidden = {{2}}, .schedule = Schedule::bold_driver}),
      checkpoint_of({.model = "perceptron"}), checkpoint_of({.model = "delta", .validation_split = 0.3})};
  if (bytes.empty()) return;
  const auto byte = [&](std::size_t place) -> std::size_t { return static_cast<unsigned char>(bytes[place]); };
  const auto pipeline = std::make_shared<Pipeline>(read_model(files[byte(0) % files.size()], "the checkpoint"));
  std::string& state = pipeline->checkpoint;
  for (std::size_t at = 1; at + 3 <= bytes.size(); at += 3) {
    state[(byte(at) << 8 | byte(at + 1)) % state.size()] = bytes[at + 2];
  }
  const Model model(pipeline);
  try {
    train(training_rows(), {.resume = &model}).to_bytes();
  } catch (const Error&) {  // refused, or diverged
  }
}

}  // namespace spinet::fuzz
