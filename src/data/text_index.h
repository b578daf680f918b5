#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace spinet {

/// Finds strings in a list, which must outlive it. Loading a model indexes its categories to look up a single row, so
/// building is what counts: one small array, and no allocation for each string.
class TextIndex {
 public:
  explicit TextIndex(std::span<const std::string> texts = {})
      : texts_(texts), mask_(std::bit_ceil(2 * texts.size() + 1) - 1), slots_(std::make_unique<Slot[]>(mask_ + 1)) {
    for (std::uint32_t i = 0; i < texts.size(); ++i) {
      Slot& slot = slot_of(texts[i]);
      if (slot.number == 0) {
        slot.number = i + 1;
      } else {
        slot.repeats = has_repeats_ = true;
      }
    }
  }

  struct Found {
    std::uint32_t first;
    bool repeats;
  };

  std::optional<Found> find(std::string_view text) const {
    const Slot& slot = slot_of(text);
    return slot.number == 0 ? std::nullopt : std::optional<Found>({slot.number - 1U, slot.repeats != 0});
  }

  bool has_repeats() const { return has_repeats_; }

 private:
  struct Slot {
    std::uint32_t number : 31;  // from 1
    std::uint32_t repeats : 1;
  };

  Slot& slot_of(std::string_view text) const {
    for (std::size_t place = std::hash<std::string_view>()(text);; ++place) {
      Slot& slot = slots_[place & mask_];
      if (slot.number == 0 || texts_[slot.number - 1] == text) return slot;
    }
  }

  std::span<const std::string> texts_;
  std::size_t mask_;
  std::unique_ptr<Slot[]> slots_;
  bool has_repeats_ = false;
};

}  // namespace spinet
