#pragma once

#include "pipeline/pipeline.h"

namespace spinet {

Kind hopfield_kind();

}  // namespace spinet
