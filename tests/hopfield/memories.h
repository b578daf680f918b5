#pragma once

#include <memory>
#include <vector>

#include "core/bits.h"
#include "core/random.h"
#include "spinet/spinet.h"

namespace spinet::testing {

inline Table table_of_bits(std::vector<std::uint64_t> words, size_t pixels) {
  const auto owner = std::make_shared<std::vector<std::uint64_t>>(std::move(words));
  const BitView bits{.on = owner->data(), .rows = owner->size() / words_for(pixels), .cols = pixels};
  return {.block = {.values = bits, .owner = owner}};
}

inline Table random_patterns(size_t count, size_t pixels, std::uint64_t seed) {
  Random random(seed, "patterns");
  std::vector<std::uint64_t> words;
  for (size_t k = 0; k < count; ++k) {
    for (size_t w = 0; w < words_for(pixels); ++w) words.push_back(random.bits());
    clear_spare_bits(words, pixels);
  }
  return table_of_bits(std::move(words), pixels);
}

inline Model store(const Table& patterns, HopfieldOptions options, const Run& run = {}) {
  TrainOptions all{.model = "hopfield"};
  all.hopfield = options;
  if (options.rule == StorageRule::margin) all.epochs = 2;
  return train(patterns, all, run);
}

inline std::vector<double> signs_of(const Pattern& pattern) {
  std::vector<double> signs(pattern.size);
  for (size_t i = 0; i < pattern.size; ++i) signs[i] = pattern.is_on(i) ? 1 : -1;
  return signs;
}

inline std::vector<std::vector<double>> stored_signs(const Model& model) {
  std::vector<std::vector<double>> rows(memory_contents(model).labels.size());
  for (size_t k = 0; k < rows.size(); ++k) rows[k] = signs_of(stored_pattern(model, k));
  return rows;
}

inline std::vector<float> floats_of(const Model& model, const std::string& name) {
  return std::get<std::vector<float>>(model.tensors().at(name).values);
}

}  // namespace spinet::testing
