#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

namespace spinet {

/// Unpacks one member of a gzip file from pieces of any size. It uses ISA-L, which is over twice as fast as zlib.
class GzipMember {
 public:
  GzipMember();
  GzipMember(const GzipMember&) = delete;
  GzipMember& operator=(const GzipMember&) = delete;
  ~GzipMember();

  void start();
  /// Whether it has started, and its checksum is yet to come.
  bool is_open() const { return is_open_; }

  /// Takes bytes off the front of `packed`. Returns how many it wrote to `out`, or nothing if they are damaged.
  std::optional<std::size_t> unpack(std::span<char>& packed, std::span<char> out);

 private:
  struct Progress;
  std::unique_ptr<Progress> progress_;
  bool is_open_ = false;
};

}  // namespace spinet
