#pragma once

#include <filesystem>

#include "spinet/run.h"

namespace spinet::cli {

/// `run` with the memory that the model in this file leaves for the rows. Refuses a --memory that cannot hold both.
Run leave_room_for_model(const std::filesystem::path& model, Run run);

}  // namespace spinet::cli
