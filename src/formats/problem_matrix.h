#pragma once

#include <filesystem>
#include <optional>

#include "spinet/problem.h"

namespace spinet {

/// Reads a square matrix, as CSV or .npy. It is a QUBO unless `kind` says otherwise.
Problem read_matrix_problem(const std::filesystem::path& path, std::optional<ProblemKind> kind, const Run& run);

}  // namespace spinet
