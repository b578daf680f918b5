#pragma once

#include <string>
#include <string_view>

#include "spinet/table.h"

namespace spinet {

/// A table as compact bytes, without loss. Numbers with few digits take one, two or four bytes.
std::string pack_table(const Table& table);
Table unpack_table(std::string_view bytes);

}  // namespace spinet
