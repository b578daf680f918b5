#include <nanobind/stl/filesystem.h>

#include "bindings.h"
#include "spinet/export.h"
#include "spinet/parameters.h"
#include "spinet/train.h"

namespace spinet::python {
namespace {

using Links = std::vector<std::pair<std::string, std::string>>;

Model train_model(const Table& data, const Settings& settings, Job& job, std::vector<std::string> classes, Links links,
                  const Table* validation, const Model* resume) {
  TrainOptions options{.columns = {.classes = std::move(classes)},
                       .boltzmann = {.links = std::move(links)},
                       .validation = validation,
                       .resume = resume};
  std::vector<Option> known = options_of(options);
  std::ranges::move(options_of(options.columns), std::back_inserter(known));
  set_options(known, settings);
  return job([&](const Run& run) { return train(data, options, run); });
}

/// What a prediction gives. `outputs` are probabilities, features or values; the last three are `class_scores`.
enum class Answer { outputs, classes, scores, log_softmax, softmax };

/// A small table needs no `job`: it is done sooner than threads, or the GIL, are handed over.
nb::object predict(const Model& model, const Table& table, Answer answer, Job* job) {
  const auto perform = [&](const auto& work) { return job != nullptr ? (*job)(work) : work(Run{}); };
  if (answer >= Answer::scores) {
    const auto form = static_cast<ScoreForm>(static_cast<int>(answer) - static_cast<int>(Answer::scores));
    return to_numpy(perform([&](const Run& run) { return class_scores(model, table, form, run); }),
                    {table.rows(), model.labels().size()});
  }
  Predictions found = perform([&](const Run& run) { return model.predict(table, run); });
  if (answer == Answer::classes) return to_numpy(std::move(found.classes));
  if (!found.values.empty()) return to_numpy(std::move(found.values), {found.rows, found.cols});
  return to_numpy(std::move(found.probabilities), {found.rows, found.cols});
}

/// The short way for a model of unnamed numbers and an array that needs no conversion. Otherwise returns None.
nb::object predict_array(const Model& model, nb::handle array, Answer answer, int threads) {
  constexpr std::size_t kFewCells = 1024;
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) return PyErr_Clear(), nb::none();
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> borrowed(&buffer, PyBuffer_Release);
  const Table table{.block = view_of(buffer), .source = "X"};
  if (table.rows() == 0 || table.block.cols() == 0 || table.block.cols() != model.unnamed_inputs()) return nb::none();
  if (table.rows() == 1 || (table.rows() <= 64 && table.rows() * table.block.cols() <= kFewCells)) {
    return predict(model, table, answer, nullptr);
  }
  Job job(0, threads, nb::none());
  return predict(model, table, answer, &job);
}

nb::list history_of(const Model& model) {
  nb::list epochs;
  for (const Epoch& epoch : model.history().epochs) {
    nb::dict entry;
    entry["learning_rate"] = epoch.learning_rate;
    entry["loss"] = epoch.loss;
    entry["training"] = epoch.training;
    entry["validation"] = epoch.validation;
    epochs.append(entry);
  }
  return epochs;
}

nb::list summary_of(const Model& model) {
  nb::list lines;
  for (const ColumnSummary& line : model.columns()) lines.append(nb::make_tuple(line.name, line.kind, line.detail));
  return lines;
}

nb::dict tensors_of(const Model& model) {
  nb::dict arrays;
  for (auto& [name, tensor] : model.tensors()) arrays[name.c_str()] = to_numpy(std::move(tensor));
  return arrays;
}

std::size_t export_to(const Model& model, const std::filesystem::path& path, const Settings& settings) {
  ExportOptions options;
  set_options(options_of(options), settings);
  return export_model(model, path, options);
}

}  // namespace

void bind_model(nb::module_& module) {
  using namespace nb::literals;
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  nb::enum_<Answer>(module, "Answer")
      .value("outputs", Answer::outputs)
      .value("classes", Answer::classes)
      .value("scores", Answer::scores)
      .value("log_softmax", Answer::log_softmax)
      .value("softmax", Answer::softmax);
  nb::class_<Model>(module, "Model", "A trained model with its encoders and labels. It never changes.")
      .def_static("load", &Model::load, WithoutGil())
      .def("save", &Model::save, WithoutGil())
      .def("export", export_to, WithoutGil())
      .def("__getstate__",
           [](const Model& model) {
             const std::string bytes = model.to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__",
           [](Model* model, const nb::bytes& bytes) {
             new (model) Model(Model::from_bytes({bytes.c_str(), bytes.size()}));
           })
      .def("predict", predict)
      .def("predict_array", predict_array)
      .def_prop_ro("kind", &Model::kind)
      .def_prop_ro("task", [](const Model& model) { return name_of(model.task()); })
      .def_prop_ro("unnamed_inputs", &Model::unnamed_inputs)
      .def_prop_ro("inputs", &Model::inputs)
      .def_prop_ro("targets", &Model::targets)
      .def_prop_ro("labels", &Model::labels)
      .def_prop_ro("features", &Model::features)
      .def_prop_ro("kept_epoch", [](const Model& model) { return model.history().kept_epoch; })
      .def("columns", summary_of, "Each column's name, the kind that it was taken for, and details.")
      .def("history", history_of, "The learning rate, loss and figures of each epoch.")
      .def("settings", &Model::settings, "The options that it was trained with, chosen ones included.")
      .def("tensors", tensors_of, "A copy of every array in the model file, by name.");
  module.def("train", train_model, "data"_a, "options"_a, "job"_a, "classes"_a = std::vector<std::string>(),
             "links"_a = Links(), "validation"_a = nb::none(), "resume"_a = nb::none());
}

}  // namespace spinet::python
