// Changes a model file as a careless program could: its description or its tensors, under a fresh checksum.

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "fuzzer.h"
#include "support/tensors.h"

namespace spinet::fuzz {
namespace {

class ModelMutator {
 public:
  explicit ModelMutator(std::uint64_t seed) : random_(seed) {}

  std::string mutate(std::string_view bytes) {
    constexpr std::size_t kRoom = 16;
    if (below(20) == 0 || !accepts([&] { tensors_ = testing::copy_tensors(bytes, description_); })) {
      return mutate_bytes(std::string(bytes), kRoom);
    }
    do {
      below(2) == 0 || tensors_.empty() ? change_description() : change_tensors();
    } while (below(3) == 0);
    std::string file;
    const auto write = [&] { write_safetensors(description_, tensors_, [&](std::string_view part) { file += part; }); };
    return accepts(write) ? file : std::string(bytes);  // text may not be UTF-8
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  template <class Items>
  auto any_of(Items& items) {
    return std::next(items.begin(), static_cast<std::ptrdiff_t>(below(items.size())));
  }

  double edge_value() {
    static constexpr std::array kEdges{0.0,  1.0,   -1.0,    2.0,    3.0,    7.0,    64.0, 255.0, 0.5,
                                       1e-9, 1e-40, 65536.0, 0x1p31, 0x1p32, 0x1p62, 3e38, -3e38, 1e300};
    return *any_of(kEdges);
  }

  /// Each level is as likely as the next, so that a long list does not draw all changes.
  Json& any_node() {
    Json* node = &*any_of(description_);
    while (node->is_structured() && !node->empty() && below(5) != 0) node = &*any_of(*node);
    return *node;
  }

  void change_description() {
    Json& node = any_node();
    if (below(8) == 0) {
      node = Json(any_node());
    } else if (node.is_boolean()) {
      node = !node.get<bool>();
    } else if (node.is_number()) {
      const double value = below(2) == 0 ? edge_value() : node.get<double>() + (below(2) == 0 ? 1 : -1);
      const bool is_whole = std::abs(value) <= 0x1p62 && value == std::floor(value);
      node = is_whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
    } else if (node.is_string()) {
      node = changed_text(node);
    } else if (node.is_structured() && !node.empty()) {
      change_items(node);
    } else if (node.is_array()) {
      node.push_back(below(2) == 0 ? Json(below(4)) : Json("a"));
    }
  }

  std::string changed_text(const std::string& text) {
    static constexpr auto kWords = std::to_array<const char*>({"",
                                                               "yes",
                                                               "no",
                                                               "2,2",
                                                               "mlp",
                                                               "bayes",
                                                               "perceptron",
                                                               "delta",
                                                               "hopfield",
                                                               "boltzmann",
                                                               "rbm",
                                                               "number",
                                                               "boolean",
                                                               "category",
                                                               "date",
                                                               "text",
                                                               "classification",
                                                               "regression",
                                                               "unsupervised",
                                                               "dense",
                                                               "hebbian",
                                                               "gaussian",
                                                               "multinomial",
                                                               "spin"});
    const std::size_t way = below(3);
    if (way == 0) return *any_of(kWords);
    return way == 1 ? fmt::format("{}", edge_value()) : mutate_bytes(text, 4);
  }

  void change_items(Json& node) {
    const std::size_t way = below(5);
    if (way == 0) return node.clear();
    if (way <= 2 && node.is_array()) return node.push_back(way == 1 ? Json(*any_of(node)) : Json("new"));
    node.erase(any_of(node));
  }

  void change_tensors() {
    const auto chosen = any_of(tensors_);
    Tensor& tensor = chosen->second;
    const std::size_t way = below(10);
    if (way == 0) return void(tensors_.erase(chosen));
    if (way == 1) return void(tensor = any_of(tensors_)->second);
    if (way > 4 || tensor.shape.empty()) return std::visit([&](auto& values) { change_values(values); }, tensor.values);
    // Sizes must agree among tensors, so one is mostly changed wherever it stands.
    const auto axis = any_of(tensor.shape);
    const std::size_t old = *axis;
    const std::array<std::size_t, 6> extents{0, 1, old / 2, old + 1, 2 * old + 1, std::size_t{1} << below(40)};
    const std::size_t extent = *axis = *any_of(extents);
    for (auto& [name, other] : tensors_) {
      if (way != 2) std::ranges::replace(other.shape, old, extent);
      fit_values(other);
    }
  }

  /// A shape too large to fill is made empty along another axis.
  static void fit_values(Tensor& tensor) {
    constexpr double kMostValues = 2048;
    const auto count = [&] {
      return std::accumulate(tensor.shape.begin(), tensor.shape.end(), 1.0, std::multiplies());
    };
    if (count() > kMostValues) *std::ranges::min_element(tensor.shape) = 0;
    std::visit([&](auto& values) { values.resize(static_cast<std::size_t>(count()), 1); }, tensor.values);
  }

  template <class T>
  void change_values(std::vector<T>& values) {
    using Limits = std::numeric_limits<T>;
    if (values.empty()) return;
    const auto edge = static_cast<T>(std::clamp<double>(edge_value(), Limits::lowest(), Limits::max()));
    const std::array choices{edge, edge, static_cast<T>(below(12)), Limits::quiet_NaN(), Limits::infinity()};
    const T value = *any_of(choices);
    below(4) == 0 ? void(std::ranges::fill(values, value)) : void(*any_of(values) = value);
  }

  std::mt19937_64 random_;
  Json description_;
  Tensors tensors_;
};

}  // namespace

std::string mutate_model(std::string_view bytes, std::uint64_t seed) { return ModelMutator(seed).mutate(bytes); }

}  // namespace spinet::fuzz
