#pragma once

#include "core/state.h"
#include "data/schema.h"

// A schema in a model file. It is JSON, but each long list of texts is two tensors, which load twenty times as fast:
// their UTF-8 bytes, and where each ends.
namespace spinet {

/// Adds the long lists to `state`, and returns the rest.
Json store_schema(Schema schema, State& state);

/// Refuses a schema that is damaged.
Schema load_schema(const Json& json, const State& state);

}  // namespace spinet
