#include "formats/limits.h"

#include <string>

#include "core/limits.h"

namespace spinet {

void check_memory(double bytes, std::string_view source) {
  require_memory(bytes, std::string(source) + ": its data", "read a part with --rows");
}

}  // namespace spinet
