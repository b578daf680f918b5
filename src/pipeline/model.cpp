#include "spinet/model.h"

#include "core/errors.h"
#include "core/huge_pages.h"
#include "core/threads.h"
#include "core/watch.h"
#include "formats/input_stream.h"
#include "formats/safetensors.h"
#include "pipeline/pipeline.h"
#include "spinet/output_file.h"
#include "train/metrics.h"

namespace spinet {
namespace {

void check_matrix_sizes(const Pipeline& pipeline, MatrixView<const float> inputs, MatrixView<float> outputs) {
  const size_t width = pipeline.schema.inputs.size() + pipeline.schema.block_cols;
  if (inputs.cols != width) refuse("expected {} inputs in a row, got {}", width, inputs.cols);
  if (outputs.cols != pipeline.target.outputs() || outputs.rows != inputs.rows) {
    refuse("expected room for {} x {} outputs, got {} x {}", inputs.rows, pipeline.target.outputs(), outputs.rows,
           outputs.cols);
  }
}

}  // namespace

std::vector<ColumnSummary> describe_columns(const Pipeline& pipeline) {
  std::vector<ColumnSummary> columns = summarize(pipeline.target);
  columns.insert(columns.end(), pipeline.schema.summary.begin(), pipeline.schema.summary.end());
  return columns;
}

Predictions blank_predictions(const TargetSpec& target, size_t rows) {
  Predictions predictions{rows, target.outputs()};
  if (target.task == Task::classification) predictions.classes = large_vector<std::int32_t>(rows);
  if (target.task == Task::regression) {
    predictions.values = large_vector<double>(rows * target.outputs());
  } else {
    predictions.probabilities = large_vector<float>(rows * target.outputs());
  }
  return predictions;
}

Predictions predict_frame(const Pipeline& pipeline, const Frame& frame, size_t first, size_t count) {
  Predictions out = blank_predictions(pipeline.target, std::min(count, frame.rows - first));
  parallel_blocks(out.rows, kPredictedAtOnce, [&](size_t at, size_t rows) {
    pipeline.estimator->predict(frame, first + at, rows, out, at);
    for (size_t row = at; row < at + rows && !out.classes.empty(); ++row) {
      out.classes[row] = best_class({&out.probabilities[row * out.cols], out.cols});
    }
  });
  return out;
}

ReadOptions read_options_for(const Pipeline& pipeline, const ReadOptions& options) {
  ReadOptions reading = read_options_for(pipeline.schema, options);
  reading.as_bits = pipeline.kind->reads_bits;
  if (pipeline.schema.layout.names.size() == 2) reading.expected->labels = pipeline.target.labels;
  return reading;
}

Model::Model(std::shared_ptr<const Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}

Model Model::load(const std::filesystem::path& path) {
  InputStream input(path);
  const std::string_view head = input.peek(64);
  const std::string bytes = may_be_safetensors(head) ? input.read_all() : std::string(head);
  return Model(std::make_shared<Pipeline>(read_model(bytes, input.name())));
}

void Model::save(const std::filesystem::path& path) const {
  OutputFile file(path);
  write_model(*pipeline_, [&](std::string_view part) { file.write(part); });
  file.commit();
}

Model Model::from_bytes(std::string_view bytes) {
  return Model(std::make_shared<Pipeline>(read_model(bytes, "the model")));
}

std::string Model::to_bytes() const {
  std::string bytes;
  write_model(*pipeline_, [&](std::string_view part) { bytes += part; });
  return bytes;
}

Table Model::read(const std::filesystem::path& path, const ReadOptions& options, const Run& run) const {
  return read_table(path, read_options_for(*pipeline_, options), run);
}

Predictions Model::predict(const Table& table, const Run& run) const {
  return watched(run, "predicting",
                 [&] { return predict_frame(*pipeline_, spinet::bind(pipeline_->schema, table, run)); });
}

void Model::predict(MatrixView<const float> inputs, MatrixView<float> outputs, const Run& run) const {
  check_matrix_sizes(*pipeline_, inputs, outputs);
  run_with_threads(inputs.rows > kPredictedAtOnce ? run.threads : 0, [&] {
    parallel_blocks(inputs.rows, kPredictedAtOnce, [&](size_t first, size_t count) {
      pipeline_->estimator->predict(inputs.slice_rows(first, count), outputs.slice_rows(first, count));
    });
  });
}

void Model::predict(std::span<const float> inputs, std::span<float> outputs) const {
  const MatrixView<const float> input_row{inputs.data(), 1, inputs.size()};
  const MatrixView<float> output_row{outputs.data(), 1, outputs.size()};
  check_matrix_sizes(*pipeline_, input_row, output_row);
  pipeline_->estimator->predict(input_row, output_row);
}

Evaluation Model::evaluate(const Table& table, const Run& run) const {
  const auto batches = [&](BatchWork work) { work(table); };
  return watched(run, "evaluating", [&] { return pipeline_->estimator->evaluate(*pipeline_, batches, SIZE_MAX, run); });
}

std::vector<std::string> Model::inputs() const {
  std::vector<std::string> names;
  for (const InputSpec& input : pipeline_->schema.inputs) names.push_back(input.name);
  return names;
}

std::size_t Model::unnamed_inputs() const { return pipeline_->schema.block_cols; }
std::string_view Model::kind() const { return pipeline_->kind->name; }
Task Model::task() const { return pipeline_->target.task; }
const std::vector<std::string>& Model::targets() const { return pipeline_->target.names; }
const std::vector<std::string>& Model::labels() const { return pipeline_->target.labels; }
std::vector<ColumnSummary> Model::columns() const { return describe_columns(*pipeline_); }
std::vector<std::string> Model::features() const { return pipeline_->estimator->features(*pipeline_); }
std::vector<Listing> Model::listings() const { return pipeline_->estimator->listings(*pipeline_); }
const History& Model::history() const { return pipeline_->history; }
Settings Model::settings() const { return pipeline_->estimator->state().settings; }
std::map<std::string, Tensor> Model::tensors() const { return pipeline_->estimator->state().tensors; }

}  // namespace spinet
