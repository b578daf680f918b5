#include "formats/gzip_member.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <random>
#include <string>

namespace spinet::testing {
namespace {

/// By zlib. Each of the low four bits of `fields` asks for an optional part of the header.
std::string packed_by_zlib(std::string text, int level, unsigned fields) {
  std::string field = "field";
  const auto field_if = [&](unsigned bit) { return fields & bit ? reinterpret_cast<Bytef*>(field.data()) : nullptr; };
  gz_header header{
      .extra = field_if(1), .extra_len = 5, .name = field_if(2), .comment = field_if(4), .hcrc = (fields & 8) != 0};
  std::string packed(2 * text.size() + 100, 0);
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(text.data()),
                  .avail_in = static_cast<uInt>(text.size()),
                  .next_out = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  deflateSetHeader(&stream, &header);
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

/// What the member holds, then the bytes that it left alone. Nothing if it is damaged or cut short.
std::optional<std::string> unpacked(std::string packed, std::size_t step, std::size_t room) {
  GzipMember member;
  member.start();
  std::string text;
  std::string buffer(room, 0);
  std::span<char> piece;
  std::size_t given = 0;
  while (member.is_open()) {
    const auto written = member.unpack(piece, buffer);
    if (!written) return std::nullopt;
    text.append(buffer, 0, *written);
    if (*written > 0 || !piece.empty() || !member.is_open()) continue;
    if (given == packed.size()) return std::nullopt;
    piece = std::span(packed).subspan(given, std::min(step, packed.size() - given));
    given += piece.size();
  }
  return text + packed.substr(given - piece.size());
}

std::string random_text(std::mt19937& random, std::size_t size) {
  std::string text;
  while (text.size() < size) text += std::to_string(random() % 300) + ",";
  return text;
}

TEST(GzipMember, UnpacksWhatZlibPackedFromPiecesOfAnySize) {
  std::mt19937 random(1);
  for (unsigned trial = 0; trial < 800; ++trial) {
    const std::string text = random_text(random, trial % 50 == 0 ? 150'000 : random() % 4 * (random() % 200));
    const std::string packed = packed_by_zlib(text, static_cast<int>(random() % 10), trial % 16);
    const std::size_t step = 1 + random() % (2U << random() % 12);
    const std::size_t room = 1 + random() % (2U << random() % 18);
    ASSERT_EQ(unpacked(packed + "the next member", step, room), text + "the next member") << trial;
  }
}

TEST(GzipMember, NoticesEveryCutAndEveryChangeThatMatters) {
  std::mt19937 random(2);
  const std::string text = random_text(random, 500);
  const std::string packed = packed_by_zlib(text, 6, 0);
  for (std::size_t place = 0; place < packed.size(); ++place) {
    EXPECT_EQ(unpacked(packed.substr(0, place), 64, 64), std::nullopt);
    std::string changed = packed;
    changed[place] = static_cast<char>(changed[place] ^ 1 << random() % 8);
    EXPECT_EQ(unpacked(changed, 64, 64).value_or(text), text);
  }
}

}  // namespace
}  // namespace spinet::testing
