#ifdef SPINET_HAS_LIBCSV
#include <csv.h>
#endif
#include <sys/stat.h>

#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "formats/reading.h"
#include "formats/short_number.h"
#include "spinet/csv_writer.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(Csv, EverydaySpellingsGiveTheCleanResult) {
  for (const char* text :
       {"x,y\n1.5,a\n2,b\n", "x,y\r\n1.5,a\r\n2,b", "x,y\r1.5,a\r2,b\r", "\xEF\xBB\xBFx,y\n1.5,a\n2,b\n",
        "x;y\n1,5;a\n2;b\n", "x\ty\n1.5\ta\n2\tb\n", "x|y\n1.5|a\n2|b\n", "  x   y\n1.5\ta \n  2 b\n",
        "x , y\n1.5, a\n 2 , \"b\"\n", "\"x\",\"y\"\n\"1.5\",\"a\"\n\"2\",\"b\"\n", "\"x\",\"y\"\n1.5,'a'\n2,'b'\n",
        "Sales, by region, 2024\n\nx,y\n1.5,a\n2,b\n", "Sales,\n,\nx,y\n1.5,a\n\n,\n  \n2,b\n\n",
        "sep=;\nx;y\n1.5;a\n2;b\n", "# a note\nx,y\n1.5,a\n2,b\n", "x,y,\n1.5,a,\n2,b,\n", "x,y\n1.5,a,\n2,b,\n",
        "x,y\n$1.50,a\n200%,b\n"}) {
    EXPECT_EQ(shown(text), "x(1.5|2) y[a|b]") << text;
  }
}

TEST(Csv, GuessesTheHeaderAndSaysSo) {
  std::string notice;
  EXPECT_EQ(shown(read_bytes("1,2,a\n3,4,b", {}, {.on_notice = [&](std::string_view text) { notice = text; }})),
            "1(1|3) 2(2|4) 3[a|b]");
  EXPECT_THAT(notice, ::testing::HasSubstr("no header"));
  EXPECT_EQ(shown("u,v,w\n1,2,a\n3,4,b"), "u(1|3) v(2|4) w[a|b]");
  EXPECT_EQ(shown("1,2,a\n3,4,b", {.header = true}), "1(3) 2(4) a[b]");
  EXPECT_EQ(shown("land,2019,2020\nit,5,3\nfr,4,2"), "land[it|fr] 2019(5|4) 2020(3|2)");
  EXPECT_EQ(shown("red,a\nblue,b", {.targets = {"2"}}), "1[red|blue] 2[a|b]");
  EXPECT_EQ(shown("x,x\n1,2"), "x(1) x.2(2)");
}

TEST(Csv, Quotes) {
  EXPECT_EQ(shown("1,\"a, b\",x\n2,\"say \"\"hi\"\"\",y\n3,\"c\nd\",5\" z"),
            "1(1|2|3) 2[a, b|say \"hi\"|c\nd] 3[x|y|5\" z]");
  EXPECT_EQ(shown("ham\t\"Hi\nham\tsay \"no\" now\nspam\tok"), "1[ham|ham|spam] 2[\"Hi|say \"no\" now|ok]");
  EXPECT_REFUSED(shown("x,y\n1,\"a\"\n2,\"b\n3,c\n"), "line 3: a quote");
}

TEST(Csv, NumbersAndMissingCells) {
  EXPECT_EQ(shown("region,size\nNA,NA\nEU,8\n, \nEU,#N/A\n,?"), "region[NA|EU|EU|] size(nan|8|nan|nan)");
  EXPECT_EQ(shown("x;y\n1.234,5;a\n7;b"), "x(1234.5|7) y[a|b]");
  EXPECT_EQ(shown("x,y\n\"1,234\",a\n7,b"), "x(1234|7) y[a|b]");
  EXPECT_EQ(shown("x\n1,5\n2,25"), "x(1.5|2.25)");
  EXPECT_REFUSED(shown("x;y\n1.234;a\n7;b"), "--decimal");
  EXPECT_EQ(shown("x;y\n1.234;a\n7;b", {.decimal = ","}), "x(1234|7) y[a|b]");
  EXPECT_EQ(shown("x,y\n-9.0,a\n7,unknown", {.missing = {"-9", "unknown"}}), "x(nan|7) y[a|]");
  EXPECT_THAT(read_bytes("x,y\n1,007\n2,+1", {.targets = {"Y"}}).columns[1].levels,
              ::testing::ElementsAre("007", "+1"));
}

TEST(Csv, Refusals) {
  EXPECT_REFUSED(shown("x,y\n1,\"a\nb\"\n\n2,b,c\n3,d\n"), "line 5: expected 2 cells");
  EXPECT_REFUSED(shown("x,y\n1,a\n2\n3,d\n"), "line 3");
  EXPECT_REFUSED(shown("x,y\n1,2,3\n4,5,6\n"), "line 2");
  EXPECT_REFUSED(shown("x,y\n1,a\n2,caf\xE9\n"), "line 3: this is not UTF-8");
  EXPECT_EQ(shown("x,y\n2,caf\xE9\n", {.encoding = "windows-1252"}), "x(2) y[café]");
  EXPECT_REFUSED(shown("PK\x03\x04"), "save as CSV");
  EXPECT_REFUSED(shown(""), "no rows");
  EXPECT_REFUSED(shown("x,y\n"), "no rows");
  EXPECT_EQ(shown("x,y\n1,a\n2,b\nthree,c,d\n", {.rows = 2}), "x(1|2) y[a|b]");
}

TEST(Csv, LateRowsCorrectTheGuessesAlsoOnAPipe) {
  const std::string text = "x;y\n" + repeated("007;1\n", 60'000) + "\n12 kg;2,5\n";
  const TempFolder folder;
  ASSERT_EQ(mkfifo((folder.path() / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { folder.write("pipe", text); });
  for (const Table& table : {read_table(folder.path() / "pipe"), read_bytes(text)}) {
    EXPECT_THAT(table.columns[0].levels, ::testing::ElementsAre("007", "12 kg"));
    EXPECT_EQ(table.columns[1].numbers.at(60'000), 2.5);
    EXPECT_THAT(table.locate(60'000), ::testing::EndsWith("line 60003"));
  }
}

TEST(Csv, ManyDistinctCellsAreNumberedInOrderOfAppearance) {
  std::mt19937 random(1);
  std::string text = "id,k\n";
  std::vector<std::string> cells;
  for (int row = 0; row < 150'000; ++row) {
    cells.push_back(std::string(1 + random() % 3 * 6, 'u') + std::to_string(random() % 90'000));
    text += cells.back() + ",some more text\n";
  }
  const Column truth = text_column("id", cells);
  for (const int threads : {1, 0}) {
    const Column column = read_bytes(text, {}, {.threads = threads}).columns[0];
    EXPECT_TRUE(column.codes == truth.codes && column.levels == truth.levels);
  }
}

TEST(Csv, AModelDecidesAboutColumns) {
  const ReadOptions named = trained_on(read_bytes("x;code;y\n1,5;a1;p\n2;07;q"), "y");
  EXPECT_EQ(shown("CODE ,x,junk\n07,2.5,?!", named), "CODE[07] x(2.5) junk[?!]");
  EXPECT_EQ(shown("x;code\n1,234;1", named), "x(1.234) code[1]");
  EXPECT_REFUSED(shown("x,code\n1,a\n12 kg,b", named), "line 3: column 'x'");
  EXPECT_EQ(shown("5,b", trained_on(read_bytes("p,1,a\nq,2,b\np,3,a"), "1")), "2(5) 3[b]");
  EXPECT_EQ(shown("x\n1\n\n3\n\n", trained_on(read_bytes("x,y\n1,a\n2,b"), "y")), "x(1|nan|3)");
}

TEST(Csv, ShortNumbersAgreeWithStrtod) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50'000; ++trial) {
    std::string cell(1 + random() % 16, '0');
    for (char& c : cell) c = random() % 8 == 0 ? "..-/: \xFF"[random() % 7] : static_cast<char>('0' + random() % 10);
    char* end = nullptr;
    const double truth = std::strtod(cell.c_str(), &end);
    const std::string padded = std::string(16, '9') + cell;
    double value = 0;
    const bool parsed = parse_short_number(&padded[16], padded.data() + padded.size(), '.', value);
    ASSERT_EQ(parsed, *end == 0 && cell[0] != ' ') << cell;
    ASSERT_TRUE(!parsed || value == truth) << cell;
  }
}

#ifdef SPINET_HAS_LIBCSV
std::vector<std::string> cells_by_libcsv(const std::string& text) {
  std::vector<std::string> cells;
  const auto add = [](void* cell, size_t size, void* all) {
    static_cast<std::vector<std::string>*>(all)->emplace_back(static_cast<char*>(cell), size);
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_parse(&parser, text.data(), text.size(), add, nullptr, &cells);
  csv_fini(&parser, add, nullptr, &cells);
  csv_free(&parser);
  return cells;
}

std::string random_csv(size_t rows, std::mt19937& random) {
  std::string text;
  for (size_t cell = 0; cell < rows * 3; ++cell) {
    const bool quoted = random() % 2 == 0;
    text += random() % 16 == 0 ? " " : "";
    text += quoted ? "\"k" : "k";
    for (size_t n = random() % 12; n > 0; --n) {
      text += quoted ? std::array{"a", "é", " ", ",", "\n", "\r\n", "\"\""}[random() % 7]
                     : std::array{"a", "b", " ", "1", "c", "d", "e\"f"}[random() % 7];
    }
    text += quoted ? "\"" : "";
    text += cell % 3 < 2 ? "," : std::array{"\n", "\r\n", "\r"}[random() % 3];
  }
  return text;
}

TEST(Csv, AgreesWithLibcsvOnEveryInstructionSetAndThreadCount) {
  std::mt19937 random(2);
  for (const size_t rows : {1, 2, 3, 7, 50, 400, 12'000}) {
    const std::string text = random_csv(rows, random);
    const std::vector<std::string> truth = cells_by_libcsv(text);
    for_each_simd_level([&] {
      const ReadOptions options{.separator = ",", .header = false, .quote = "\"", .skip = 0};
      const Table table = read_bytes(text, options, {.threads = 2});
      const Table serial = read_bytes(text, options, {.threads = 1});
      ASSERT_EQ(table.rows() * table.columns.size(), truth.size());
      for (size_t c = 0; c < 3; ++c) {
        const Column& column = table.columns[c];
        EXPECT_TRUE(column.codes == serial.columns[c].codes);
        for (size_t r = 0; r < rows; ++r) ASSERT_EQ(column.levels[column.codes[r]], truth[r * 3 + c]);
      }
    });
  }
}
#else
TEST(Csv, AgreesWithLibcsv) { GTEST_SKIP() << "install libcsv (libcsv-dev) and configure again"; }
#endif

TEST(Csv, MatchesCsvSpectrum) {
  SKIP_WITHOUT_DATA();
  for (const auto& file : std::filesystem::directory_iterator(data_file("formats/csv-spectrum/csvs"))) {
    const auto truth = nlohmann::json::parse(
        contents(data_file("formats/csv-spectrum/json/" + file.path().stem().string() + ".json")));
    const Table table = read_table(file.path(), {.keep_text = {"1", "2", "3", "4", "5"}});
    nlohmann::json rows;
    for (const Column& column : table.columns) {
      for (size_t r = 0; r < table.rows(); ++r) rows[r][column.name] = text_of(column)[r];
    }
    EXPECT_EQ(rows, truth) << file.path();
  }
}

TEST(Csv, ReadsPublicTablesAsTheyAre) {
  SKIP_WITHOUT_DATA();
  EXPECT_EQ(read_table(data_file("text/SMSSpamCollection")).rows(), 5574);
  EXPECT_EQ(read_table(data_file("tables/spambase.csv.gz")).columns.size(), 58);
  EXPECT_EQ(read_table(data_file("tables/adult-test.csv.gz")).rows(), 16281);
  EXPECT_THAT(read_table(data_file("tables/credit-g.csv")).columns[0].levels, ::testing::Contains("0<=X<200"));
}

TEST(CsvWriter, QuotesAndNeutralises) {
  std::string out;
  CsvWriter writer(out);
  for (const char* cell : {"a,\"b\"", "=1+1", "@x", "-2+3", "-1.5", "+", "<=50K"}) writer.text(cell);
  writer.number(0.1F);
  writer.end_row();
  writer.text("");
  writer.end_row();
  EXPECT_EQ(out, "\"a,\"\"b\"\"\",'=1+1,'@x,'-2+3,-1.5,+,<=50K,0.1\n\"\"\n");
}

}  // namespace
}  // namespace spinet::testing
