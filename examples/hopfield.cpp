// Stores three letters in a Hopfield memory, and recalls one from a damaged copy and one from its top row alone.

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "spinet/spinet.h"

namespace {

constexpr std::size_t kSide = 5;

// A table that borrows `pixels`, which it fills from a drawing: # is on, . is off and ? is unknown.
spinet::Table table_of(const std::string& drawing, std::vector<float>& pixels) {
  for (const char mark : drawing) {
    if (mark != ' ') pixels.push_back(mark == '?' ? NAN : static_cast<float>(mark == '#'));
  }
  const spinet::MatrixView<const float> rows{pixels.data(), pixels.size() / (kSide * kSide), kSide * kSide};
  return {.block = {.values = rows, .shape = {kSide, kSide}}};
}

}  // namespace

int main() {
  std::vector<float> letter_pixels;
  spinet::Table letters = table_of(
      "##### ..#.. ..#.. ..#.. ..#.. "
      "##### #.... ####. #.... ##### "
      "#...# .#.#. ..#.. .#.#. #...# ",
      letter_pixels);
  letters.columns = {spinet::text_column("label", std::vector<std::string>{"T", "E", "X"})};
  const spinet::Model memory = spinet::train(letters, {.model = "hopfield"});

  std::vector<float> probe_pixels;
  const spinet::Table probes = table_of(
      "#...# .#... ..#.# .#.#. ....# "
      "##### ????? ????? ????? ????? ",
      probe_pixels);
  for (const spinet::Recollection& result : spinet::recall(memory, probes)) {
    std::printf("%s:", std::string(spinet::name_of(result.outcome)).c_str());
    for (const spinet::Candidate& c : result.candidates)
      std::printf(" %s %.0f%%", c.label.c_str(), 100 * c.probability);
    for (std::size_t i = 0; i < result.state.size; ++i) {
      std::printf("%s%c", i % kSide == 0 ? "\n  " : "", result.state.is_on(i) ? '#' : '.');
    }
    std::printf("\n");
  }
}
