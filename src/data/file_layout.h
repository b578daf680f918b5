#pragma once

#include "core/json.h"
#include "spinet/table.h"

namespace spinet {

/// A count in a model file. Refuses any other number, which a cast would wrap or leave undefined.
std::size_t count_from(const Json& json);

void to_json(Json& json, const FileLayout& layout);
void from_json(const Json& json, FileLayout& layout);

}  // namespace spinet
