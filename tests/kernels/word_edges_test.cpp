#include "kernels/word_edges.h"

#include <cctype>
#include <string>
#include <vector>

#include "core/random.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

TEST(WordEdges, AgreeWithTheCLibrary) {
  for_each_simd_level([] {
    Random random(1, "word edges");
    for (const size_t codes : {128, 256}) {
      std::string text(size_t{64} * 50, ' ');
      std::string lowered = text;
      std::vector<std::uint32_t> expected;
      for (std::uint32_t i = 0; i < text.size(); ++i) {
        const int code = i + 1 < text.size() ? static_cast<int>(random.below(codes)) : ' ';
        text[i] = static_cast<char>(code);
        lowered[i] = static_cast<char>(code < 128 ? std::tolower(code) : code);
        const bool in_word = code >= 128 || code == '_' || std::isalnum(code) != 0;
        if (in_word != (expected.size() % 2 == 1)) expected.push_back(i);
      }
      std::vector<std::uint32_t> edges(text.size() + 8);
      const kernels::WordEdges found = kernels::find_word_edges(text.data(), text.size(), edges.data());
      edges.resize(found.count);
      EXPECT_EQ(edges, expected);
      EXPECT_EQ(text, lowered);
      EXPECT_EQ(found.is_ascii, codes == 128);
    }
  });
}

}  // namespace
}  // namespace spinet::testing
