#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace spinet {

/// Numbers words in order of first appearance. Every token of a text passes through here, so the first twelve bytes
/// of a word sit in its slot: most look-ups touch one cache line and compare no string.
/// A word holds no zero byte, and kHeadBytes from its start must be readable, however short it is.
class WordTable {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};
  static constexpr std::size_t kHeadBytes = 12;

  explicit WordTable(std::size_t expected = 0) : slots_(std::bit_ceil(std::max<std::size_t>(64, 4 * expected))) {}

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

  /// The bytes from `offset` on that fit a T, with zeros after the word's end.
  template <class T>
  static T head_of(std::string_view word, std::size_t offset = 0) {
    static constexpr std::array<std::int8_t, 2 * kHeadBytes> kMask{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    return load<T>(word.data() + offset) & load<T>(&kMask[kHeadBytes - std::min(word.size(), kHeadBytes) + offset]);
  }

 private:
  static_assert(std::endian::native == std::endian::little);

  struct Slot {
    std::uint64_t head = 0;
    std::uint32_t neck = 0;
    std::uint32_t id = kAbsent;
  };

  template <class T>
  static T load(const void* bytes) {
    T value = 0;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  static Slot slot_of(std::string_view word, std::uint32_t id) {
    return {head_of<std::uint64_t>(word), head_of<std::uint32_t>(word, 8), id};
  }

  static std::uint64_t scramble(std::uint64_t value) {
    const __uint128_t product = static_cast<__uint128_t>(value) * 0x9e3779b97f4a7c15;
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
  }

  [[gnu::always_inline]] std::size_t place_of(std::string_view word) const {
    const Slot wanted = slot_of(word, kAbsent);
    std::uint64_t hash = scramble(wanted.head + wanted.neck * 0xbf58476d1ce4e5b9);
    for (std::size_t end = word.size(); end > kHeadBytes; end -= 8) {
      hash = scramble(hash ^ load<std::uint64_t>(word.data() + end - 8));
    }
    for (;; ++hash) {
      const std::size_t place = hash & (slots_.size() - 1);
      const Slot& slot = slots_[place];
      if (slot.id == kAbsent) return place;
      if (((slot.head ^ wanted.head) | (slot.neck ^ wanted.neck)) != 0) continue;
      if (word.size() < kHeadBytes || (*this)[slot.id] == word) return place;
    }
  }

  [[gnu::noinline]] std::uint32_t insert(Slot& slot, std::string_view word) {
    const auto id = static_cast<std::uint32_t>(size());
    slot = slot_of(word, id);
    letters_.insert(starts_.back(), word);
    starts_.push_back(starts_.back() + word.size());
    if (2 * size() > slots_.size()) {
      // In order of first appearance, so that the common words keep the first choice of slots.
      slots_.assign(4 * slots_.size(), {});
      for (std::uint32_t moved = 0; moved <= id; ++moved)
        slots_[place_of((*this)[moved])] = slot_of((*this)[moved], moved);
    }
    return id;
  }

  std::vector<Slot> slots_;
  std::string letters_ = std::string(kHeadBytes, '\0');
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace spinet
