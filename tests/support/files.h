#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "spinet/error.h"

/// Expects an InputError whose message holds `text`.
#define EXPECT_REFUSED(statement, text) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<::spinet::InputError>(::testing::HasSubstr(text)))

/// Skips the test, aloud, where the public data is not at hand.
#define SKIP_WITHOUT_DATA() \
  if (std::getenv("SPINET_DATA") == nullptr) GTEST_SKIP() << "set SPINET_DATA to the folder of public data"

namespace spinet::testing {

inline std::filesystem::path data_file(const std::string& name) {
  return std::filesystem::path(std::getenv("SPINET_DATA")) / name;
}

inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// A folder that is removed with the object.
class TempFolder {
 public:
  TempFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "spinet-test-XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

  std::filesystem::path write(const std::string& name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace spinet::testing
