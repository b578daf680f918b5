#pragma once

#include "core/function_ref.h"
#include "spinet/run.h"

namespace spinet {

/// Runs a job that each rank does on its own rows. Once all are done, each gives the notices of all.
void with_shared_notices(const Run& run, FunctionRef<void(const Run&)> job);

}  // namespace spinet
