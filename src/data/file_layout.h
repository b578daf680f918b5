#pragma once

#include "core/json.h"
#include "spinet/table.h"

namespace spinet {

void to_json(Json& json, const FileLayout& layout);
void from_json(const Json& json, FileLayout& layout);

}  // namespace spinet
