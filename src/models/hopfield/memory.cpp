#include "models/hopfield/memory.h"

#include <fmt/format.h>

#include <cstring>

#include "core/errors.h"

namespace spinet::hopfield {
namespace {

std::vector<std::string> load_labels(const State& state, size_t count) {
  const auto text = state.values<std::uint8_t>("label_text", {state.extent("label_text", 0)});
  std::vector<std::string> labels;
  std::int32_t start = 0;
  for (const std::int32_t end : state.values<std::int32_t>("label_ends", {count})) {
    if (end < start || end > std::ssize(text)) refuse("its labels are damaged");
    labels.emplace_back(text.begin() + start, text.begin() + end);
    start = end;
  }
  return labels;
}

}  // namespace

Memory::Memory(Patterns patterns, MemoryContents contents, const Storage& storage, std::optional<Net> net)
    : patterns_(std::move(patterns)),
      contents_(std::move(contents)),
      storage_(storage),
      evidence_(patterns_, contents_.labels),
      net_(std::move(net)),
      anchors_(net_ && patterns_.size() <= patterns_.pixels() ? patterns_.size() : 0) {
  contents_.rule = storage.rule;
  if (!net_) dense_.emplace(patterns_, storage);
}

std::unique_ptr<Memory> Memory::load(const State& state, size_t pixels) {
  const size_t count = state.extent("patterns", 0);
  const size_t bytes = ceil_div(pixels, 8);
  const auto packed = state.values<std::uint8_t>("patterns", {count, bytes});
  const auto look = state.values<std::int32_t>("look", {3});
  MemoryContents contents{.labels = load_labels(state, count),
                          .width = static_cast<size_t>(look[0]),
                          .off_value = look[1] == 0 ? 0 : -1,
                          .on_is_black = look[2] != 0};
  if (count == 0 || contents.width == 0 || pixels % contents.width != 0) refuse("its patterns are damaged");
  contents.height = pixels / contents.width;
  Matrix<std::uint64_t> rows(count, words_for(pixels));
  for (size_t k = 0; k < count; ++k) {
    std::memcpy(rows.row(k), &packed[k * bytes], bytes);
    clear_spare_bits(rows.view()[k], pixels);
  }
  const Storage storage = Storage::load(state);
  std::optional<Net> net;
  if (storage.rule != StorageRule::dense) net = Net::load(state, pixels);
  return std::make_unique<Memory>(own_patterns(std::move(rows), pixels), std::move(contents), storage, std::move(net));
}

State Memory::state() const {
  State state;
  state.tensors["look"] = {{3},
                           std::vector<std::int32_t>{static_cast<std::int32_t>(contents_.width), contents_.off_value,
                                                     contents_.on_is_black ? 1 : 0}};
  storage_.save(state);
  const size_t bytes = ceil_div(patterns_.pixels(), 8);
  std::vector<std::uint8_t> packed(patterns_.size() * bytes);
  for (size_t k = 0; k < patterns_.size(); ++k) std::memcpy(&packed[k * bytes], patterns_[k].data(), bytes);
  state.tensors["patterns"] = {{patterns_.size(), bytes}, std::move(packed)};
  std::vector<std::uint8_t> text;
  std::vector<std::int32_t> ends;
  for (const std::string& label : contents_.labels) {
    text.insert(text.end(), label.begin(), label.end());
    ends.push_back(static_cast<std::int32_t>(text.size()));
  }
  state.tensors["label_text"] = {{text.size()}, std::move(text)};
  state.tensors["label_ends"] = {{ends.size()}, std::move(ends)};
  if (net_) net_->save(state);
  return state;
}

}  // namespace spinet::hopfield
