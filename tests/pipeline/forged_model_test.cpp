// Model files whose checksum is right and whose content is not.

#include <nlohmann/json.hpp>

#include "spinet/spinet.h"
#include "support/files.h"
#include "support/tensors.h"

namespace spinet::testing {
namespace {

/// One of tests/saved, opened after a `change` of its description and tensors.
Model forged(const std::string& name, FunctionRef<void(Json&, Tensors&)> change) {
  Json description;
  Tensors tensors = copy_tensors(contents(SPINET_TESTS "/saved/v1/" + name + ".spinet"), description);
  change(description, tensors);
  std::string bytes;
  write_safetensors(description, tensors, [&](std::string_view part) { bytes += part; });
  return Model::from_bytes(bytes);
}

TEST(ForgedModel, CountsAreWholeNumbers) {
  for (const char* place : {"/format_version", "/history/rows", "/history/kept_epoch", "/columns/layout/block_cols"}) {
    for (const Json& value : {Json(1e300), Json(-1), Json(1.5)}) {
      const auto change = [&](Json& description, Tensors&) { description[Json::json_pointer(place)] = value; };
      EXPECT_REFUSED(forged("mlp", change), "in place of a count");
    }
  }
}

TEST(ForgedModel, PackedColumnsAreCounted) {
  for (const char* place : {"/columns/packed/runs/0", "/columns/packed/names"}) {
    const auto change = [&](Json& description, Tensors&) { description[Json::json_pointer(place)] = 1LL << 40; };
    EXPECT_REFUSED(forged("perceptron_wide", change), "'columns.texts' is damaged");
  }
}

TEST(ForgedModel, TextThatIsNotUtf8IsNotSaved) {
  const auto change = [](Json& description, Tensors&) { description["target"]["labels"][0] = "caf\xE9"; };
  EXPECT_REFUSED(forged("mlp", change), "not UTF-8");
}

TEST(ForgedModel, AMemoryHasNoOutputs) {
  const auto change = [](Json& description, Tensors&) { description["target"]["features"] = 1LL << 31; };
  EXPECT_REFUSED(forged("hopfield_hebb", change), "has none");
}

TEST(ForgedModel, ResumedSettingsAreInRange) {
  const Model model = forged("mlp", [](Json& description, Tensors&) { description["settings"]["dropout"] = "64"; });
  EXPECT_REFUSED(train(model.read(SPINET_TESTS "/saved/shop.csv"), {.resume = &model}), "--dropout");
}

TEST(ForgedModel, TermsCoverEachColumnOnce) {
  const auto change = [](Json&, Tensors& tensors) {
    const auto first_input = [&](const char* key) {
      return std::get<std::vector<std::int32_t>>(tensors[key].values).data();
    };
    *first_input("term0.columns") = *first_input("term1.columns");
  };
  EXPECT_REFUSED(forged("bayes", change), "do not match the model's columns");
}

TEST(ForgedModel, DrawnDatesStayInTheCalendar) {
  const Model model = forged("rbm_gaussian", [](Json&, Tensors& tensors) {
    constexpr size_t kDateColumn = 5;
    std::get<std::vector<double>>(tensors["codes.bounds"].values)[2 * kDateColumn + 1] = 1e40;
  });
  EXPECT_THAT(sample(model).column("joined").levels, ::testing::Each(::testing::AnyOf("0000-01-01", "9999-12-31")));
}

}  // namespace
}  // namespace spinet::testing
