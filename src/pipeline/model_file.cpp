#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "data/file_layout.h"
#include "formats/safetensors.h"
#include "pipeline/pipeline.h"
#include "pipeline/stored_schema.h"

namespace spinet {
namespace {

constexpr size_t kFormatVersion = 1;
constexpr const char* kCheckpointTensor = "checkpoint";

// JSON has no NaN or infinity, and writes them as null.
double number_from(const Json& json) { return json.is_null() ? NAN : json.get<double>(); }

Figures figures_from(const Json& json) {
  Figures figures;
  for (const auto& [name, value] : json.items()) figures[name] = number_from(value);
  return figures;
}

Json history_json(const History& history) {
  Json epochs = Json::array();
  for (const Epoch& epoch : history.epochs) {
    epochs.push_back({{"learning_rate", epoch.learning_rate},
                      {"loss", epoch.loss},
                      {"training", epoch.training},
                      {"validation", epoch.validation},
                      {"test", epoch.test}});
  }
  return {{"rows", history.rows},
          {"validation_rows", history.validation_rows},
          {"epochs", std::move(epochs)},
          {"kept_epoch", history.kept_epoch},
          {"interrupted", history.interrupted}};
}

History history_from(const Json& json) {
  History history{.rows = count_from(json.at("rows")),
                  .validation_rows = count_from(json.at("validation_rows")),
                  .kept_epoch = count_from(json.at("kept_epoch")),
                  .interrupted = json.at("interrupted")};
  for (const Json& epoch : json.at("epochs")) {
    history.epochs.push_back({history.epochs.size() + 1, number_from(epoch.at("learning_rate")),
                              number_from(epoch.at("loss")), figures_from(epoch.at("training")),
                              figures_from(epoch.at("validation")), figures_from(epoch.at("test"))});
  }
  if (history.kept_epoch > history.epochs.size()) refuse("its history lacks the kept epoch");
  return history;
}

}  // namespace

void write_model(const Pipeline& pipeline, ByteSink write) {
  State state = pipeline.estimator->state();
  if (const std::string& bytes = pipeline.checkpoint; !bytes.empty()) {
    state.tensors[kCheckpointTensor] = {{bytes.size()}, std::vector<std::uint8_t>(bytes.begin(), bytes.end())};
  }
  Json columns = store_schema(pipeline.schema, state);
  write_safetensors({{"format_version", kFormatVersion},
                     {"kind", pipeline.kind->name},
                     {"settings", state.settings},
                     {"columns", std::move(columns)},
                     {"target", pipeline.target},
                     {"history", history_json(pipeline.history)}},
                    state.tensors, write);
}

Pipeline read_model(std::string_view bytes, std::string_view name) {
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(double) != 0) {
    const AlignedVector<char> aligned(bytes.begin(), bytes.end());
    return read_model({aligned.data(), aligned.size()}, name);
  }
  try {
    Json json;
    State state{.in_file = read_safetensors(bytes, json)};
    if (const size_t version = count_from(json.at("format_version")); version != kFormatVersion) {
      refuse("it has format version {}, and this spinet reads version {}; upgrade spinet", version, kFormatVersion);
    }
    json.at("settings").get_to(state.settings);
    Pipeline pipeline{&find_kind(json.at("kind").get<std::string>()), load_schema(json.at("columns"), state),
                      json.at("target").get<TargetSpec>(), history_from(json.at("history"))};
    pipeline.estimator = pipeline.kind->load(pipeline, state);
    if (state.has(kCheckpointTensor)) {
      const auto saved = state.values<std::uint8_t>(kCheckpointTensor, {state.extent(kCheckpointTensor, 0)});
      pipeline.checkpoint.assign(saved.begin(), saved.end());
    }
    return pipeline;
  } catch (const Json::exception& error) {
    refuse("cannot open {}: its description is incomplete ({})", name, error.what());
  } catch (const InputError& error) {
    refuse("cannot open {}: {}", name, error.what());
  }
}

}  // namespace spinet
