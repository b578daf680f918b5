// Times one model on a file that is already in memory: time_model DATA LABELS THREADS [OPTION VALUE]...
// Prints the best times of training and of predicting every row, and the accuracy on those rows, as JSON.

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "spinet/error.h"
#include "spinet/train.h"
#include "timing.h"

namespace {

void measure(std::span<char*> args) {
  spinet::TrainOptions options;
  const std::vector<spinet::Option> fields = options_of(options);
  for (size_t i = 3; i + 1 < args.size(); i += 2) {
    const auto field = std::ranges::find(fields, args[i], &spinet::Option::name);
    if (field == fields.end()) throw spinet::InputError(fmt::format("no option is called {}", args[i]));
    field->set(args[i + 1]);
  }
  const spinet::Run run{.threads = std::stoi(args[2])};
  const spinet::Table table = spinet::read_for_training(args[0], options, {.labels = args[1]});
  const spinet::Model model = spinet::train(table, options, run);
  const double fit = spinet::bench::best_seconds(
      1, [&](size_t /*call*/) { spinet::train(table, options, run); }, 3);
  const double predict = spinet::bench::best_seconds(
      1, [&](size_t /*call*/) { model.predict(table, run); }, 3);
  fmt::print("{{\"fit\": {}, \"predict\": {}, \"accuracy\": {}}}\n", fit, predict,
             model.evaluate(table).figures.at("accuracy"));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw spinet::InputError("usage: time_model DATA LABELS THREADS [OPTION VALUE]...");
  measure(std::span(argv, argc).subspan(1));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
