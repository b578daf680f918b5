#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "formats/growth.h"

namespace spinet {

/// Numbers distinct strings in order of first appearance. Hashing is a step of its own, so that other threads can do
/// it.
class Dictionary {
 public:
  static constexpr std::int32_t kAbsent = -2;

  /// Eight bytes to a multiplication, inline: the standard hash is a call that costs as much as the rest of a cell.
  static std::uint32_t hash(std::string_view text) {
    const auto mix = [](std::uint64_t x) {
      x *= 0x9E3779B97F4A7C15U;
      return x ^ x >> 32;
    };
    const size_t size = text.size();
    const char* bytes = text.data();
    std::uint64_t state = mix(size);
    if (size >= 8) {
      for (size_t i = 0; i + 8 < size; i += 8) state = mix(state ^ load<std::uint64_t>(bytes + i));
      state ^= load<std::uint64_t>(bytes + size - 8);
    } else if (size >= 4) {
      state ^= load<std::uint32_t>(bytes) | load<std::uint32_t>(bytes + size - 4) << 32;
    } else if (size > 0) {
      state ^= load<std::uint8_t>(bytes) | load<std::uint8_t>(bytes + size / 2) << 8 |
               load<std::uint8_t>(bytes + size - 1) << 16;
    }
    return static_cast<std::uint32_t>(mix(mix(state)));
  }

  std::int32_t find(std::string_view text, std::uint32_t hash) const { return slots_[probe(text, hash)].code; }

  std::int32_t add(std::string_view text, std::uint32_t hash) {
    Slot& slot = slots_[probe(text, hash)];
    if (slot.code != kAbsent) return slot.code;
    const auto code = static_cast<std::int32_t>(levels_.size());
    slot = {hash, code};
    levels_.emplace_back(text);
    // A small table grows faster: collisions among a few frequent categories cost a mispredicted branch a cell.
    if (levels_.size() * 2 > slots_.size()) rehash(slots_.size() * (slots_.size() < 4096 ? 8 : 2));
    return code;
  }

  /// Makes room for `needed` strings, of which there will likely be `growth` times as many in the end.
  void reserve(std::size_t needed, double growth) {
    make_room(levels_, needed, growth);
    if (needed * 2 <= slots_.size()) return;
    rehash(std::bit_ceil(static_cast<std::size_t>(static_cast<double>(needed) * 2 * std::clamp(growth, 1.0, 8.0))));
  }

  void prefetch(std::uint32_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }
  /// Once its slot has arrived, fetches the string that this hash will be compared with.
  void prefetch_level(std::uint32_t hash) const {
    const Slot slot = slots_[hash & (slots_.size() - 1)];
    __builtin_prefetch(levels_.data() + (slot.hash == hash ? std::max(slot.code, 0) : 0));
  }
  std::size_t size() const { return levels_.size(); }
  std::vector<std::string>& levels() { return levels_; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t code = kAbsent;
  };

  template <class Word>
  static std::uint64_t load(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  // Inline, as the hash is, and with the same loads.
  static bool is_same(std::string_view level, std::string_view text) {
    const size_t size = text.size();
    if (level.size() != size) return false;
    const auto differ = [&]<class Word>(Word /*tag*/, size_t at) {
      return load<Word>(level.data() + at) ^ load<Word>(text.data() + at);
    };
    if (size > 64) return level == text;
    if (size >= 8) {
      std::uint64_t difference = differ(std::uint64_t{}, size - 8);
      for (size_t i = 0; i + 8 < size; i += 8) difference |= differ(std::uint64_t{}, i);
      return difference == 0;
    }
    if (size >= 4) return (differ(std::uint32_t{}, 0) | differ(std::uint32_t{}, size - 4)) == 0;
    return size == 0 ||
           (differ(std::uint8_t{}, 0) | differ(std::uint8_t{}, size / 2) | differ(std::uint8_t{}, size - 1)) == 0;
  }

  std::size_t probe(std::string_view text, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t i = hash & mask;; i = (i + 1) & mask) {
      const Slot slot = slots_[i];
      if (slot.code == kAbsent || (slot.hash == hash && is_same(levels_[slot.code], text))) return i;
    }
  }

  void rehash(std::size_t size) {
    std::vector<Slot> slots;
    make_room(slots, size, 1);
    slots.resize(size);
    const std::size_t mask = slots.size() - 1;
    for (const Slot slot : slots_) {
      if (slot.code == kAbsent) continue;
      std::size_t i = slot.hash & mask;
      while (slots[i].code != kAbsent) i = (i + 1) & mask;
      slots[i] = slot;
    }
    slots_ = std::move(slots);
  }

  std::vector<Slot> slots_ = std::vector<Slot>(4);
  std::vector<std::string> levels_;
};

}  // namespace spinet
