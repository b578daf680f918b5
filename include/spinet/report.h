#pragma once

#include <string>

#include "spinet/run.h"

// Each report is one HTML page that needs no script, no network and no other file.
namespace spinet {

class Model;
struct AnnealResult;
struct Problem;
struct Table;

struct ReportOptions {
  std::string title;              ///< Unset: the kind of model.
  const Table* data = nullptr;    ///< Rows to judge the model on. The page quotes cells of the worst mistakes.
  bool is_training_data = false;  ///< The page then says that its figures flatter.
};

std::string report_html(const Model& model, const ReportOptions& options = {}, const Run& run = {});

/// It plots energy against temperature where the anneal ran with `AnnealOptions::trace`.
std::string report_html(const Problem& problem, const AnnealResult& result, const std::string& title = "");

}  // namespace spinet
