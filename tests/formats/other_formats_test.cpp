#include <png.h>
#include <zlib.h>

#include <random>

#include "formats/reading.h"

namespace spinet::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

std::vector<std::uint8_t> pixels_of(const Table& table) {
  const auto view = std::get<MatrixView<const std::uint8_t>>(table.block.values);
  return {view.data, view.data + view.rows * view.cols};
}

std::string npy_file(const std::string& type, const std::string& shape, bool fortran, const std::string& values) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran ? "True" : "False", shape);
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + values;
}

void write_grey_png(const std::filesystem::path& path, const std::vector<std::uint8_t>& row) {
  std::filesystem::create_directories(path.parent_path());
  png_image image{.version = PNG_IMAGE_VERSION, .width = static_cast<png_uint_32>(row.size()), .height = 1};
  ASSERT_NE(png_image_write_to_file(&image, path.c_str(), 0, row.data(), 0, nullptr), 0);
}

TEST(Libsvm, BaseAndWidthComeFromTheModel) {
  const Table training = read_bytes("1 0:1 2:1\n0 1:1\n");
  EXPECT_EQ(shown(training), "label(1|0)");
  std::string notice;
  const Table table = read_bytes("0 1:1\n1 9:1\n", trained_on(training, "label"),
                                 {.on_notice = [&](std::string_view text) { notice = text; }});
  const auto rows = std::get<SparseView>(table.block.values);
  EXPECT_EQ(rows.cols, 3);
  EXPECT_THAT(std::vector(rows.indices, rows.indices + rows.offsets[2]), ElementsAre(1));
  EXPECT_THAT(notice, ::testing::HasSubstr("ignored 1 value"));
  EXPECT_REFUSED(shown("1 1:1\n0 2:x\n"), "line 2");
  EXPECT_REFUSED(shown("1 4000000000:1\n"), "limit");
}

TEST(Libsvm, EntriesOfEveryLengthAgreeWithStrtod) {
  std::mt19937 random(1);
  std::string text = "1";
  std::vector<std::uint32_t> indices;
  std::vector<float> values;
  for (std::uint32_t index = 1; index < 90'000'000; index += 1 + index / 40) {
    std::string value = std::array{"", "-", "+"}[random() % 3] + std::to_string(1 + random() % 999);
    if (random() % 4 > 0) value += "." + fmt::format("{:010}{:010}", random(), random()).substr(random() % 21);
    if (random() % 9 == 0) value += "e-3";
    text += fmt::format("{}{}:{}", std::array{" ", " ", "\t", "  "}[random() % 4], index, value);
    indices.push_back(index - 1);
    values.push_back(static_cast<float>(std::strtod(value.c_str(), nullptr)));
  }
  const Table table = read_bytes(text + "#9:9\n");
  const auto row = std::get<SparseView>(table.block.values);
  EXPECT_EQ(std::vector(row.indices, row.indices + row.offsets[1]), indices);
  EXPECT_EQ(std::vector(row.values, row.values + row.offsets[1]), values);
  for (const char* line : {"1 1:1 2:", "1 1:1 :2", "1 1:1 2:3:4", "1 1:1 2: 3"}) EXPECT_REFUSED(shown(line), "line 1");
}

TEST(Arff, KeepsDeclaredTypes) {
  const std::string header = "% note\n@RELATION r\n@attribute 'a b' real\n@attribute k {1,'it\\'s'}\n@data\n";
  EXPECT_EQ(shown(header + "1.5, 1\n% x, 'y\n?,'it\\'s'\n2,?\n"), "a b(1.5|nan|2) k[1|it's|]");
  EXPECT_REFUSED(shown(header + "x,1\n"), "line 6");
}

TEST(Idx, ImagesAndLabels) {
  const TempFolder folder;
  const std::string images = "\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x02\1\2\3\4"s;
  const Table table = read_bytes(images, {.labels = folder.write("idx", "\0\0\x08\x01\0\0\0\x02\7\3"s)});
  EXPECT_THAT(pixels_of(table), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(shown(table), "label(7|3)");
  EXPECT_EQ(shown(images, {.labels = folder.write("text", "kind\ncat\ndog\n"), .rows = 1}), "label[cat]");
  EXPECT_REFUSED(shown(images, {.labels = folder.write("many", "1\n2\n3\n")}), "3 labels");
  EXPECT_REFUSED(shown("\0\0\x08\x03\x7f\0\0\0\0\0\1\0\0\0\1\0"s), "more than the file holds");
}

TEST(Npy, TypesAndOrders) {
  EXPECT_EQ(shown(npy_file(">i2", "(2, 2)", true, "\0\1\0\2\1\0\xFF\xFF"s)), "1(1|2) 2(256|-1)");
  EXPECT_EQ(shown(npy_file("<f8", "(1,)", false, "\1\0\0\0\0\0\xF0\x3F"s)), "1(1.0000000000000002)");
  EXPECT_EQ(shown(npy_file("<f2", "(1,)", false, "\0\xBE"s)), "1(-1.5)");
  EXPECT_EQ(shown(npy_file("<U2", "(1,)", false, "\xE9\0\0\0\0\0\0\0"s)), "1[é]");
  EXPECT_THAT(pixels_of(read_bytes(npy_file("|u1", "(1, 2, 3)", true, "\1\4\2\5\3\6"))), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_REFUSED(shown(npy_file("|O", "(1,)", false, "")), "objects");
}

TEST(Images, SubfoldersAreLabels) {
  const TempFolder folder;
  write_grey_png(folder.path() / "dog/1.png", {3, 4});
  write_grey_png(folder.path() / "cat/1.PNG", {1, 2});
  const Table table = read_table(folder.path());
  EXPECT_EQ(shown(table), "label[cat|dog]");
  EXPECT_THAT(pixels_of(table), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(pixels_of(read_table(folder.path() / "dog/1.png")), ElementsAre(3, 4));
  write_grey_png(folder.path() / "dog/wide.png", {1, 2, 3});
  EXPECT_REFUSED(read_table(folder.path()), "wide.png has 3x1 pixels");
}

TEST(Gzip, IsRecognisedByContent) {
  const TempFolder folder;
  gzFile file = gzopen((folder.path() / "packed").c_str(), "wb");
  gzputs(file, "x,y\n1,a\n");
  gzclose(file);
  EXPECT_EQ(shown(read_table(folder.path() / "packed")), "x(1) y[a]");
  EXPECT_REFUSED(shown(contents(folder.path() / "packed").substr(0, 15)), "cut short");
  EXPECT_EQ(shown(contents(folder.path() / "packed") + "\0\0"s), "x(1) y[a]");
  EXPECT_REFUSED(shown(contents(folder.path() / "packed") + "2,b\n"), "other data follows");
}

TEST(MissingMarks, EmptyALabelInEveryFormat) {
  const TempFolder folder;
  const auto labels = [](std::string_view bytes, const std::string& target, const std::string& file = {}) {
    const Table table = read_bytes(bytes, {.labels = file, .targets = {target}, .missing = {"-9"}});
    EXPECT_THAT(table.layout.missing, ::testing::Contains("-9"));
    EXPECT_THAT(table.column(target).levels, ElementsAre("1"));
    return text_of(table.column(target));
  };
  const auto first_is_empty = ElementsAre("", "1");
  EXPECT_THAT(labels("x,y\n5,-9.0\n6,1\n", "y"), first_is_empty);
  EXPECT_THAT(labels("x,y\n5,5\n6,6\n", "label", folder.write("labels", "-9\n1\n")), first_is_empty);
  EXPECT_THAT(labels("-9 1:5\n1 1:6\n", "label"), first_is_empty);
  EXPECT_THAT(labels("@attribute y real\n@data\n{0 -9.0}\n{0 1}\n", "y"), first_is_empty);
  EXPECT_THAT(labels(npy_file("|i1", "(2,)", false, "\xF7\1"), "1"), first_is_empty);
  EXPECT_THAT(labels(npy_file("|S2", "(2,)", false, "-91\0"s), "1"), first_is_empty);
}

TEST(MissingMarks, ReachAWideMatrixOfFloats) {
  std::vector<float> row(300, 1);
  row[7] = -999.9F;
  const std::string values(reinterpret_cast<const char*>(row.data()), row.size() * sizeof(float));
  const Table table = read_bytes(npy_file("<f4", "(1, 300)", false, values), {.missing = {"-999.9"}});
  EXPECT_THAT(table.column("8").numbers, ElementsAre(::testing::IsNan()));
  EXPECT_THAT(table.column("9").numbers, ElementsAre(1));
}

TEST(Labels, MustBeUtf8InEveryFormat) {
  const TempFolder folder;
  write_grey_png(folder.path() / "caf\xE9/1.png", {1, 2});
  EXPECT_REFUSED(read_table(folder.path()), "'caf' is not UTF-8");
  EXPECT_REFUSED(shown(npy_file("|S4", "(1,)", false, "caf\xE9")), "'caf' is not UTF-8");
  EXPECT_REFUSED(shown("caf\xE9\n#.\n.#\n"), "'caf' is not UTF-8");
}

}  // namespace
}  // namespace spinet::testing
