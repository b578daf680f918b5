#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spinet/read.h"

namespace spinet {

/// How an input is cut up.
struct Batching {
  std::size_t bytes = std::size_t{4} << 20;  ///< About the most memory that one batch takes.
  bool live = false;                         ///< Hand out the rows of a pipe as soon as no more are waiting.
  std::size_t part = 0;                      ///< Files are dealt by size into `parts`, and only this one is read.
  std::size_t parts = 1;
};

/// Reads files one after another, a batch of rows at a time. Every batch has the first file's columns, in its order.
/// A column may be numbers in one batch and text in another, and sparse rows may differ in width. With
/// `ReadOptions::expected`, a file's batches lack the columns that it lacks. With `rows` or `labels`, part 0 reads all.
class TableReader {
 public:
  TableReader(std::vector<std::filesystem::path> paths, const ReadOptions& options = {}, const Run& run = {},
              const Batching& batching = {});
  TableReader(TableReader&& other) noexcept;
  ~TableReader();

  /// The next rows, all from one file, or nothing at the end.
  std::optional<Table> next();
  /// The share of the input that has been read, where its size is known.
  std::optional<double> fraction() const;
  /// Whether it is certain that no rows follow.
  bool ended() const;
  /// For messages: "a.csv", or "a.csv and 3 more files".
  std::string name() const;

 private:
  class Files;
  std::unique_ptr<Files> files_;
};

}  // namespace spinet
