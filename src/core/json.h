#pragma once

#include <nlohmann/json_fwd.hpp>

namespace spinet {

/// Declared only: a source file that reads or builds one includes <nlohmann/json.hpp>.
using Json = nlohmann::json;

}  // namespace spinet
