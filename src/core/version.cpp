#include "spinet/run.h"

namespace spinet {

std::string_view version() { return SPINET_VERSION; }

}  // namespace spinet
