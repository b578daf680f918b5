#pragma once

#include <string>

#include "export/graph.h"
#include "spinet/export.h"

namespace spinet::graph {

std::string write_c(const Graph& graph, const std::string& prefix, bool with_main);
Footprint measure_c(const Graph& graph);

std::string write_onnx(const Graph& graph, const std::string& name);

}  // namespace spinet::graph
