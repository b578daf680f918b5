#pragma once

#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/errors.h"
#include "core/matrix.h"

namespace spinet {

/// Values as this machine's own bytes: for caches, checkpoints and messages between ranks. One call of `operator()`
/// lists a type's members for writing and for reading alike. A class takes part through `transfer(Archive&, T&)`.
class Archive {
 public:
  /// For writing.
  Archive() = default;
  /// For reading `bytes`, which must outlive it.
  explicit Archive(std::string_view bytes) : unread_(bytes), reads_(true) {}

  bool reads() const { return reads_; }
  std::string& bytes() { return written_; }

  template <class... T>
  void operator()(T&&... items) {
    (pass(items), ...);
  }

 private:
  template <class T>
  static constexpr bool kIsPlain = std::is_trivially_copyable_v<T>;

  template <class T>
  void pass(T& item) {
    if constexpr (kIsPlain<T>) {
      pass_bytes(&item, sizeof item);
    } else {
      transfer(*this, item);
    }
  }

  /// Its size is the reader's to know.
  template <class T>
  void pass(std::span<T>& items) {
    if constexpr (kIsPlain<T>) {
      pass_bytes(const_cast<std::remove_const_t<T>*>(items.data()), items.size_bytes());
    } else {
      for (T& item : items) pass(item);
    }
  }

  template <class T>
  void pass(Matrix<T>& matrix) {
    (*this)(matrix.storage());
  }

  template <class T, class Allocator>
  void pass(std::vector<T, Allocator>& items) {
    items.resize(pass_count(items.size()));
    (*this)(std::span(items));
  }

  void pass(std::string& text) {
    text.resize(pass_count(text.size()));
    pass_bytes(text.data(), text.size());
  }

  template <class Key, class Value>
  void pass(std::map<Key, Value>& items) {
    const size_t count = pass_count(items.size());
    if (reads_) items.clear();
    for (auto& [key, value] : items) (*this)(Key(key), value);
    for (size_t i = 0; reads_ && i < count; ++i) {
      Key key;
      pass(key);
      pass(items[key]);
    }
  }

  template <class... T>
  void pass(std::variant<T...>& item) {
    size_t index = item.index();
    pass(index);
    size_t next = 0;
    ((next++ == index && reads_ ? void(item.template emplace<T>()) : void()), ...);
    std::visit([this](auto& value) { this->pass(value); }, item);
  }

  size_t pass_count(size_t count) {
    pass(count);
    require(reads_ ? count : 0);
    return count;
  }

  void pass_bytes(void* data, size_t size) {
    if (size == 0) return;
    if (!reads_) return void(written_.append(static_cast<const char*>(data), size));
    require(size);
    std::memcpy(data, unread_.data(), size);
    unread_.remove_prefix(size);
  }

  void require(size_t size) const {
    if (size > unread_.size()) refuse("the saved state does not fit this run");
  }

  std::string written_;
  std::string_view unread_;
  bool reads_ = false;
};

/// The bytes of some values, and the values from those bytes.
template <class... T>
std::string pack(T&&... items) {
  Archive archive;
  archive(items...);
  return std::move(archive.bytes());
}

template <class... T>
void unpack(std::string_view bytes, T&&... items) {
  Archive archive(bytes);
  archive(items...);
}

}  // namespace spinet
