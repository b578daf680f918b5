#include "spinet/table_reader.h"

#include <sys/stat.h>
#include <zlib.h>

#include <random>
#include <thread>

#include "formats/reading.h"
#include "spinet/image_sheet.h"

namespace spinet::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Paths = std::vector<std::filesystem::path>;

/// All that a caller sees of an input.
struct Seen {
  std::vector<std::string> rows;
  std::vector<std::string> places;
  std::vector<std::string> notices;
  size_t batches = 0;

  Run run(int threads = 0) {
    return {.threads = threads, .on_notice = [this](std::string_view text) { notices.emplace_back(text); }};
  }

  void add(const Table& table) {
    ++batches;
    for (size_t r = 0; r < table.rows(); ++r) {
      std::string row;
      for (const Column& c : table.columns) {
        const std::string text = c.has_text() && c.codes[r] != Column::kEmpty ? c.levels[c.codes[r]] : "";
        row += fmt::format("{}={} ", c.name, c.is_numeric() ? fmt::to_string(c.numbers[r]) : "'" + text + "'");
      }
      std::visit([&](const auto& view) { add_block_row(view, r, row); }, table.block.values);
      rows.push_back(row.substr(0, row.size() - 1));
      places.push_back(table.locate(r));
    }
  }

  template <class View>
  static void add_block_row(const View& view, size_t r, std::string& row) {
    if constexpr (std::is_same_v<View, SparseView>) {
      for (size_t i = view.offsets[r]; i < view.offsets[r + 1]; ++i)
        row += fmt::format("{}:{} ", view.indices[i], view.values[i]);
    } else if constexpr (requires { view.stride; }) {
      row += fmt::format("{} ", fmt::join(view[r], ","));
    }
  }
};

Seen in_batches(const Paths& paths, const ReadOptions& options = {}, const Batching& batching = {.bytes = 300},
                int threads = 0) {
  Seen seen;
  TableReader reader(paths, options, seen.run(threads), batching);
  std::vector<Table> batches;  // each must outlive the next
  while (auto batch = reader.next()) batches.push_back(std::move(*batch));
  EXPECT_TRUE(reader.ended());
  EXPECT_EQ(reader.fraction().value_or(1), 1);
  for (const Table& batch : batches) seen.add(batch);
  return seen;
}

void expect_as_whole(const std::filesystem::path& path, const ReadOptions& options = {}) {
  Seen whole;
  whole.add(read_table(path, options, whole.run()));
  for (const size_t bytes : {1, 200, 3000, 1 << 22}) {
    const Seen seen = in_batches({path}, options, {.bytes = bytes});
    ASSERT_EQ(seen.rows, whole.rows) << bytes << " bytes of " << contents(path).substr(0, 200);
    EXPECT_EQ(seen.places, whole.places);
    EXPECT_EQ(seen.batches, in_batches({path}, options, {.bytes = bytes}, 1).batches);
    if (seen.batches == 1) {
      EXPECT_EQ(seen.notices, whole.notices);
    }
    EXPECT_TRUE(bytes > 1 || seen.batches > 1);
  }
}

std::string lines(size_t count, const std::function<std::string(size_t)>& line) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += line(i) + "\n";
  return text;
}

std::string copies(size_t count, const std::string& line) {
  return lines(count, [&](size_t /*i*/) { return line; });
}

std::filesystem::path write_gzip(const std::filesystem::path& path, std::string_view bytes) {
  for (const std::string_view member : {bytes.substr(0, bytes.size() / 2), bytes.substr(bytes.size() / 2)}) {
    gzFile file = gzopen(path.c_str(), std::filesystem::exists(path) ? "ab" : "wb");
    gzfwrite(member.data(), 1, member.size(), file);
    gzclose(file);
  }
  return path;
}

std::string random_table(std::mt19937& random) {
  const std::string separator = std::array{",", ";", "\t"}[random() % 3];
  const std::string end = std::array{"\n", "\r\n", "\r"}[random() % 3];
  const std::string tail = random() % 4 == 0 ? separator + end : end;
  const std::string header = "id" + separator + "size" + separator + "note" + tail;
  const bool has_header = random() % 4 > 0;
  std::string text = !has_header ? "" : (random() % 3 == 0 ? "A title" + end + end + header : header);
  for (size_t row = 0, rows = 20 + random() % 100; row < rows; ++row) {
    if (row > 5 && random() % 15 == 0) text += has_header && random() % 2 == 0 ? header : end;
    const std::string size = fmt::format("{}{}5", random() % 90, separator == ";" ? ',' : '.');
    const std::string note = std::array{"a", "é", "\"b, c\"", "\"two\nlines\"", "\"say \"\"hi\"\"\""}[random() % 5];
    text += fmt::format("{1}{0}{2}{0}{3}{4}", separator, row, row > 2 && random() % 9 == 0 ? "NA" : size, note, tail);
  }
  return random() % 3 == 0 ? text.substr(0, text.size() - end.size()) : text + std::string(random() % 400, '\n');
}

TEST(TableReader, DelimitedTextInBatchesIsTheWholeTable) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const TempFolder folder;
    const std::string text = random_table(random);
    const auto path = trial % 3 == 0 ? write_gzip(folder.path() / "data", text) : folder.write("data", text);
    ReadOptions options{.encoding = trial % 4 == 0 ? "latin1" : ""};
    if (trial % 5 == 0) options.rows = 17;
    expect_as_whole(path, options);
  }
}

TEST(TableReader, OtherFormatsInBatchesAreTheWholeTable) {
  const TempFolder folder;
  const std::string sparse = lines(90, [](size_t i) { return fmt::format("{} {}:1 200:{} # c", i % 3, i + 1, i); });
  const std::string arff = "@relation r\n@attribute x real\n@attribute k {a,b}\n@data\n";
  const std::string npy = "{'descr': '<i2', 'fortran_order': False, 'shape': (30, 2), }\n";
  std::string bytes;
  for (char c = 0; c < 120; ++c) bytes += c;
  const std::string idx = "\0\0\x08\x03\0\0\0\x1E\0\0\0\x02\0\0\0\x02"s + bytes;
  const std::string array = "\x93NUMPY\x01\x00"s + static_cast<char>(npy.size()) + '\0' + npy + bytes;
  for (const std::string& text :
       {sparse, sparse + "1 0:1\n", arff + lines(90, [](size_t i) { return fmt::format("{},a\n% c", i); }),
        arff + lines(90, [](size_t i) { return i % 2 == 0 ? fmt::format("{{0 {}}}", i) : "{1 b}"; }), array, idx}) {
    expect_as_whole(folder.write("data", text));
    expect_as_whole(folder.write("data", text), {.rows = 25});
  }
  const auto labels = folder.write("labels", "kind\n" + lines(30, [](size_t i) { return i % 3 == 0 ? "cat" : "dog"; }));
  expect_as_whole(folder.write("data", idx), {.labels = labels});
  expect_as_whole(folder.write("data", "x,y\n" + copies(30, "2,1")), {.labels = labels});
  EXPECT_REFUSED(in_batches({folder.write("data", "x,y\n" + copies(29, "2,1"))}, {.labels = labels}), "has 29 rows");
  EXPECT_REFUSED(in_batches({folder.write("data", "x,y\n" + copies(99, "2,1"))}, {.labels = labels}), "30 labels");
  expect_as_whole(folder.write("data", "x\n" + copies(50, "1\n\n\n2") + "\n\n"),
                  trained_on(read_bytes("x,y\n1,a\n2,b"), "y"));
}

TEST(TableReader, AllImagesAreInColourIfTheLastIs) {
  const TempFolder folder;
  std::filesystem::create_directories(folder.path() / "cat");
  const std::array<float, 3> shades{0, 0.5, 1};
  for (size_t i = 0; i < 9; ++i) {
    const std::vector<size_t> shape = i == 8 ? std::vector<size_t>{1, 1, 3} : std::vector<size_t>{1, 1};
    folder.write(fmt::format("cat/{}.png", i), png_sheet({&shades[i == 8 ? 0 : i % 3], 1, i == 8 ? 3U : 1U}, shape));
  }
  Seen whole;
  whole.add(read_table(folder.path()));
  const Seen seen = in_batches({folder.path()}, {}, {.bytes = 1});
  EXPECT_EQ(seen.rows, whole.rows);
  EXPECT_EQ(seen.batches, 9);
}

TEST(TableReader, APipeGivesTheSameRowsLiveOrNot) {
  const TempFolder folder;
  const std::string text = "x;y\n" + copies(9'000, "1;1") + "2,5;7\n" + copies(9'000, "1;1");
  const Seen file = in_batches({folder.write("file", text)}, {}, {.bytes = 20'000});
  EXPECT_EQ(file.rows.at(9'000), "x=2.5 y=7");
  ASSERT_EQ(mkfifo((folder.path() / "pipe").c_str(), 0600), 0);
  for (const bool live : {false, true}) {
    const std::jthread writer([&] { folder.write("pipe", text); });
    const Seen piped = in_batches({folder.path() / "pipe"}, {}, {.bytes = 20'000, .live = live});
    EXPECT_EQ(piped.rows, file.rows);
    EXPECT_TRUE(live || piped.batches == file.batches);
  }
}

TEST(TableReader, TotalsAreJudgedAgainstEveryBatch) {
  const TempFolder folder;
  const std::string rows = "n,x,y\n" + lines(100, [](size_t i) { return fmt::format("{},2,3", i); });
  for (const char* last : {"Total,200,300\n\n\n", ",200,300"}) {
    const auto path = folder.write("data", rows + last);
    expect_as_whole(path);
    EXPECT_THAT(in_batches({path}).notices, ::testing::Contains(HasSubstr("line 102: left out as a row of totals")));
  }
  expect_as_whole(folder.write("data", "k,x\nmean,2\n" + copies(100, "a,2") + "mean,2\n"));
}

TEST(TableReader, LateRowsNeverChangeTheMeaningOfEarlierOnes) {
  const TempFolder folder;
  const auto read = [&](const std::string& middle, const std::string& last) {
    const std::string filler = copies(4500, "1;a");
    return in_batches({folder.write("data", "x;y\n" + filler + middle + filler + last + "\n1;a\n")}, {},
                      {.bytes = 5000});
  };
  EXPECT_EQ(read("", "12 kg;a").rows.back(), "x='1' y='a'");
  EXPECT_EQ(read("", "2,5;a").rows.at(9000), "x=2.5 y='a'");
  EXPECT_REFUSED(read("1.500;a\n", "2,5;a"), "line 9003: '2,5' has other marks");
  EXPECT_EQ(read("", "2;\"a").rows.at(9000), "x=2 y='\"a'");
  EXPECT_REFUSED(read("1;\"b\"\n", "2;\"a"), "line 9003: a quote");
  EXPECT_EQ(read("$1;a\n", "€2;a").rows.at(9001), "x='€2' y='a'");
  EXPECT_REFUSED(in_batches({folder.write("data", "x,y,\n" + copies(300, "1,2,") + "1,2,3\n")}), "line 302: column 3");
}

TEST(TableReader, FilesAreMatchedToTheFirst) {
  const TempFolder folder;
  const auto first = folder.write("first", "x,y\n1,a\n\n2,b\n");
  const Paths paths{folder.write("empty", ""),           first,
                    folder.write("bare", "x,y\n"),       folder.write("turned", "Y;x\n007;3,5\n"),
                    folder.write("piece", "4,c\n\n5,d"), first};
  const Seen seen = in_batches(paths);
  EXPECT_THAT(seen.rows, ElementsAre("x=1 y='a'", "x=2 y='b'", "x=3.5 y='007'", "x=4 y='c'", "x=5 y='d'", "x=1 y='a'",
                                     "x=2 y='b'"));
  EXPECT_THAT(seen.places[4], ::testing::EndsWith("piece, line 3"));
  EXPECT_THAT(seen.notices, ElementsAre(HasSubstr("first: separator ','"), HasSubstr("turned: separator ';'"),
                                        HasSubstr("piece: no header"), HasSubstr("5 more files: 3 empty rows")));
  EXPECT_EQ(in_batches(paths, {.rows = 4}).rows.size(), 4);
  EXPECT_THAT(in_batches({paths[2], paths[4]}).rows, ElementsAre("x=4 y='c'", "x=5 y='d'"));
  EXPECT_REFUSED(in_batches({paths[0], paths[2]}), "no rows");
  EXPECT_REFUSED(in_batches({first, folder.write("other", "x,z\n1,a\n")}), "other lacks the column 'y'");
  const Paths wider{first, folder.write("wider", "z,y,x\n1,a,2\n")};
  EXPECT_REFUSED(in_batches(wider), "wider has the column 'z'");
  EXPECT_EQ(in_batches(wider, trained_on(read_table(first), "y")).rows.back(), "x=2 y='a'");
  EXPECT_REFUSED(in_batches({first, folder.write("sparse", "1 1:1\n")}), "sparse holds sparse rows");
  EXPECT_REFUSED(TableReader({first, folder.path() / "absent"}), "absent");
}

TEST(TableReader, PartsShareTheFilesAndAgreeOnColumns) {
  const TempFolder folder;
  const Paths tables{folder.write("a", "x,y\n1,a\n"), folder.write("b", copies(9, "2,b")),
                     folder.write("c", "y,x\nc,3\n")};
  const auto part = [](const Paths& paths, size_t i, size_t parts) {
    return in_batches(paths, {}, {.part = i, .parts = parts}).rows;
  };
  EXPECT_EQ(part(tables, 0, 2), std::vector<std::string>(9, "x=2 y='b'"));
  EXPECT_THAT(part(tables, 1, 2), ElementsAre("x=1 y='a'", "x=3 y='c'"));
  EXPECT_THAT(part(tables, 3, 4), ElementsAre());
  const Paths sparse{folder.write("d", "1 1:1 2:1\n"), folder.write("e", "0 0:5\n")};
  EXPECT_THAT(part(sparse, 0, 2), ElementsAre("label=1 1:1 2:1"));
  EXPECT_THAT(part(sparse, 1, 2), ElementsAre("label=0 0:5"));
}

}  // namespace
}  // namespace spinet::testing
