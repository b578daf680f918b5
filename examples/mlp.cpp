// Trains a multilayer perceptron to tell the inside of a circle from the outside, saves it, and exports it as C.

#include <spinet/spinet.h>

#include <cstdio>

int main() {
  spinet::Table points{.columns = {{.name = "x"}, {.name = "y"}}};  // spinet::read_table gives one from a file
  std::vector<std::string> sides;
  for (int i = -15; i <= 15; ++i) {
    for (int j = -15; j <= 15; ++j) {
      points.columns[0].numbers.push_back(i / 10.0);
      points.columns[1].numbers.push_back(j / 10.0);
      sides.emplace_back(i * i + j * j < 100 ? "inside" : "outside");
    }
  }
  points.columns.push_back(spinet::text_column("side", sides));

  const spinet::Model model = spinet::train(points, {.columns = {.target = {"side"}}, .hidden = {{16, 16}}});
  std::array<float, 2> probabilities{};
  model.predict(std::array{0.3F, -0.4F}, probabilities);
  std::printf("(0.3, -0.4) is %s with probability %.2f\n", model.labels()[0].c_str(), probabilities[0]);

  model.save("circle.spinet");
  spinet::export_model(model, "circle.h");
}
