#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace spinet {

/// Numbers words in order of first appearance. Every token of a text passes through here, so the first eight bytes
/// of a word sit in its slot: most look-ups touch one cache line and compare no string.
/// The eight bytes from a given word's start must be readable, however short it is.
class WordTable {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};
  static constexpr std::size_t kHeadBytes = sizeof(std::uint64_t);

  explicit WordTable(std::size_t expected = 0) : slots_(std::bit_ceil(std::max<std::size_t>(64, 2 * expected + 2))) {}

  std::size_t size() const { return starts_.size() - 1; }

  /// Valid until the next `add`, and padded as this class asks.
  std::string_view operator[](std::size_t id) const {
    return {letters_.data() + starts_[id], starts_[id + 1] - starts_[id]};
  }

  std::uint32_t find(std::string_view word) const { return slots_[place_of(word)].id; }

  std::uint32_t add(std::string_view word) {
    Slot& slot = slots_[place_of(word)];
    return slot.id != kAbsent ? slot.id : insert(slot, word);
  }

  /// The first eight bytes, with zeros after the end of a shorter word.
  static std::uint64_t head_of(std::string_view word) {
    return load(word.data()) & (~std::uint64_t{0} >> (8 * (kHeadBytes - std::clamp<std::size_t>(word.size(), 1, 8))));
  }

 private:
  static_assert(std::endian::native == std::endian::little);

  struct Slot {
    std::uint64_t head = 0;
    std::uint32_t length = 0;
    std::uint32_t id = kAbsent;
  };

  static std::uint64_t load(const char* bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  static std::uint64_t scramble(std::uint64_t value) {
    const __uint128_t product = static_cast<__uint128_t>(value) * 0x9e3779b97f4a7c15;
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
  }

  std::size_t place_of(std::string_view word) const {
    const std::uint64_t head = head_of(word);
    std::uint64_t hash = scramble(head);
    for (std::size_t end = word.size(); end > kHeadBytes; end -= kHeadBytes) {
      hash = scramble(hash ^ load(word.data() + end - kHeadBytes));
    }
    for (;; ++hash) {
      const std::size_t place = hash & (slots_.size() - 1);
      const Slot& slot = slots_[place];
      if (slot.head == head && slot.length == word.size()) {
        if (word.size() <= kHeadBytes || (*this)[slot.id] == word) return place;
      } else if (slot.id == kAbsent) {
        return place;
      }
    }
  }

  std::uint32_t insert(Slot& slot, std::string_view word) {
    const auto id = static_cast<std::uint32_t>(size());
    slot = {head_of(word), static_cast<std::uint32_t>(word.size()), id};
    letters_.insert(starts_.back(), word);
    starts_.push_back(starts_.back() + word.size());
    if (2 * size() > slots_.size()) {
      std::vector<Slot> old(4 * slots_.size());
      slots_.swap(old);
      for (const Slot& moved : old) {
        if (moved.id != kAbsent) slots_[place_of((*this)[moved.id])] = moved;
      }
    }
    return id;
  }

  std::vector<Slot> slots_;
  std::string letters_ = std::string(kHeadBytes, '\0');
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace spinet
