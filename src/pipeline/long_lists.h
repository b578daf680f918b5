#pragma once

#include "core/state.h"
#include "data/schema.h"

// A long list of categories or words is saved as two tensors, which load twenty times as fast as JSON does:
// "input3.categories" has their UTF-8 bytes, and "input3.category_ends" says where each ends.
namespace spinet {

/// Moves the long lists from the schema to `state`.
void store_long_lists(Schema& schema, State& state);

/// Moves them back. Refuses a list that is damaged.
void load_long_lists(Schema& schema, State& state);

}  // namespace spinet
