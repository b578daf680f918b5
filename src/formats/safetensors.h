#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "core/json.h"
#include "core/state.h"

// The safetensors layout: the header's length in 8 bytes, a JSON header, then the tensors' little-endian bytes.
// Its metadata has one entry, "spinet": a JSON string whose "checksum" is the CRC-32 of the whole file, computed with
// those 8 digits as zeros.
namespace spinet {

using Tensors = std::map<std::string, Tensor>;
using TensorViews = std::map<std::string, TensorView>;
using ByteSink = FunctionRef<void(std::string_view)>;

/// Hands the file over in parts, so that the tensors are not copied.
void write_safetensors(Json description, const Tensors& tensors, ByteSink write);

/// Whether a file that starts so can be one. Spares reading all of a large file of another kind.
bool may_be_safetensors(std::string_view head);

/// Checks every size and the checksum. Refuses with the cause. The result points into `bytes`, which must be aligned as
/// a double is.
TensorViews read_safetensors(std::string_view bytes, Json& description);

}  // namespace spinet
