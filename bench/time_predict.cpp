// Times the prediction of one row, and of a large batch, by a model file, and of one row by FANN with the same layers.
#include <floatfann.h>
#include <fmt/format.h>

#include "core/random.h"
#include "spinet/spinet.h"
#include "timing.h"

int main(int argc, char** argv) try {
  using namespace spinet;
  if (argc != 2) throw InputError("usage: time_predict MODEL");
  const Model model = Model::load(argv[1]);
  std::vector<unsigned> layers{static_cast<unsigned>(model.inputs().size())};
  for (const std::string& units : detail::split_list(model.settings().at("hidden")))
    layers.push_back(std::stoul(units));
  layers.push_back(model.labels().size());

  constexpr size_t kRows = 100'000;
  constexpr size_t kLoneRows = 1024;
  Random random(0, "bench");
  std::vector<float> input_values(kRows * layers.front());
  for (float& x : input_values) x = static_cast<float>(random.normal());
  std::vector<float> output_values(kRows * layers.back());
  const MatrixView<float> inputs{input_values.data(), kRows, layers.front()};
  const MatrixView<float> outputs{output_values.data(), kRows, layers.back()};

  const double row = bench::best_seconds(kRows, [&](size_t i) { model.predict(inputs[i % kLoneRows], outputs[0]); });
  const double batch = bench::best_seconds(1, [&](size_t /*call*/) { model.predict(inputs, outputs); });

  fann* peer = fann_create_standard_array(layers.size(), layers.data());
  fann_set_activation_function_hidden(peer, FANN_LINEAR_PIECE);  // it has no ReLU; this clamp is as cheap
  fann_set_activation_function_output(peer, FANN_SIGMOID_STEPWISE);
  const double peer_row = bench::best_seconds(kRows / 5, [&](size_t i) { fann_run(peer, inputs.row(i % kLoneRows)); });
  fann_destroy(peer);
  fmt::print(R"({{"row": {}, "fann_row": {}, "batch_row": {}}})", row, peer_row, batch / kRows);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
