#include "pipeline/checkpoint.h"

#include <fmt/format.h>

#include <utility>

#include "core/archive.h"
#include "core/errors.h"
#include "core/rank_place.h"
#include "stream/row_hash.h"
#include "stream/row_stream.h"

namespace spinet {

static void transfer(Archive& archive, Checkpoint& checkpoint) {
  const std::string build = build_name();
  std::string writer = build;
  archive(writer);
  if (writer != build) {
    refuse("the checkpoint was written by {:.60}, and this is {}; resume it with that version and SPINET_SIMD", writer,
           build);
  }
  archive(checkpoint.options, checkpoint.reading, checkpoint.seed, checkpoint.memory, checkpoint.mode,
          checkpoint.fingerprint, checkpoint.start, checkpoint.states);
}

namespace {

std::vector<Option> all_options_of(TrainOptions& options) {
  std::vector<Option> all = options_of(options);
  std::ranges::move(options_of(options.columns), std::back_inserter(all));
  return all;
}

Settings given_among(const std::vector<Option>& options) {
  Settings given;
  for (const Option& option : options) {
    const bool may_change = option.name == "labels" || option.name == "checkpoint-every";
    if (option.given() && !may_change) given[option.name] = option.text();
  }
  return given;
}

void restore(const std::vector<Option>& options, const Settings& stored) {
  for (const auto& [name, text] : given_among(options)) {
    const auto earlier = stored.find(name);
    if (earlier != stored.end() && earlier->second == text) continue;
    refuse("a checkpoint finishes its run with that run's options, and it had {}; leave out --{}",
           earlier == stored.end() ? "no --" + name : fmt::format("--{} {}", name, earlier->second), name);
  }
  for (const Option& option : options) {
    if (const auto earlier = stored.find(option.name); earlier != stored.end()) option.set(earlier->second);
  }
}

void spell_no_layer_alike(TrainOptions& options) {
  if (options.hidden == std::vector<size_t>{0}) options.hidden->clear();
}

std::uint64_t fingerprint_of_rows(const TrainingInput& input, const TrainOptions& options) {
  const std::uint64_t training =
      input.stream != nullptr ? input.stream->fingerprint() : fingerprint_of(hash_rows(input.table, 0));
  return options.validation == nullptr ? training : fingerprint_of(hash_rows(*options.validation, 0), training);
}

std::string_view state_to_resume(const TrainingInput& input, const TrainOptions& options, const Run& run) {
  const std::vector<std::string>& states = input.checkpoint->states;
  const size_t ranks = count_among(run.ranks);
  if (states.size() != ranks)
    refuse("the checkpoint needs as many ranks as wrote it: {}, not {}", states.size(), ranks);
  if (input.checkpoint->fingerprint != fingerprint_of_rows(input, options)) {
    refuse(
        "the checkpoint was written for other rows; give the same files in the same order, and the same "
        "--validation file and --memory");
  }
  return states[index_among(run.ranks)];
}

}  // namespace

Resumption::Resumption(const TrainOptions& asked, const Run& asked_run) : options(asked), run(asked_run) {
  spell_no_layer_alike(options);
  if (asked.resume == nullptr || asked.resume->pipeline().checkpoint.empty()) return;
  unpack(asked.resume->pipeline().checkpoint, checkpoint.emplace());
  restore(all_options_of(options), checkpoint->options);
  spell_no_layer_alike(options);
  if (run.seed != Run().seed && run.seed != checkpoint->seed) {
    refuse("a checkpoint finishes its run with that run's seed, {}; leave out --seed", checkpoint->seed);
  }
  run.seed = checkpoint->seed;
  if (run.memory == 0) run.memory = checkpoint->memory;
  options.resume = checkpoint->start.empty() ? nullptr : &start_.emplace(Model::from_bytes(checkpoint->start));
}

ReadOptions Resumption::reading(ReadOptions asked) const {
  if (checkpoint) restore(options_of(asked), checkpoint->reading);
  return asked;
}

Settings given_settings(ReadOptions reading) { return given_among(options_of(reading)); }

Checkpoints checkpoints_of(const TrainingInput& input, const TrainOptions& options, const Run& run,
                           std::function<Pipeline()> model_so_far) {
  constexpr double kUsualSeconds = 60;
  Checkpoints checkpoints{.seconds = options.checkpoint_every.value_or(kUsualSeconds)};
  if (input.checkpoint != nullptr) checkpoints.resumed = state_to_resume(input, options, run);
  if (options.checkpoint.empty()) return checkpoints;
  checkpoints.save = [&, model_so_far = std::move(model_so_far),
                      fingerprint = std::uint64_t{0}](std::string state) mutable {
    Checkpoint checkpoint{.reading = input.reading,
                          .seed = run.seed,
                          .memory = run.memory,
                          .mode = input.stream == nullptr ? Checkpoint::Mode::in_memory : Checkpoint::Mode::streamed};
    if (run.ranks == nullptr) {
      checkpoint.states.push_back(std::move(state));
    } else {
      std::vector<std::string_view> messages(run.ranks->count());
      messages[0] = state;
      checkpoint.states = run.ranks->exchange(messages);
      if (run.ranks->index() != 0) return;
    }
    if (fingerprint == 0) fingerprint = fingerprint_of_rows(input, options);
    checkpoint.fingerprint = fingerprint;
    TrainOptions given = options;
    checkpoint.options = given_among(all_options_of(given));
    if (options.resume != nullptr) checkpoint.start = options.resume->to_bytes();
    const auto pipeline = std::make_shared<Pipeline>(model_so_far());
    pipeline->kind = &checked_kind(options);
    pipeline->history.interrupted = true;
    pipeline->checkpoint = pack(std::exchange(checkpoint, {}));
    try {
      Model(pipeline).save(options.checkpoint);
    } catch (const Error& error) {  // a full disk is no reason to lose the run as well
      run.notice(fmt::format("Warning: no checkpoint was saved: {}", error.what()));
    }
  };
  return checkpoints;
}

}  // namespace spinet
