#pragma once

#include "models/boltzmann/training.h"
#include "pipeline/unit_codec.h"

// Which columns a Boltzmann machine models, and which of its units are linked.
namespace spinet {

/// Every column is modelled, but for the labels that come with images.
ColumnOptions modelled_columns(const Table& data, const TrainOptions& options);

/// The links that the options name, directly or in a file. Nothing where they name none: then all pairs are linked.
std::optional<std::vector<boltzmann::Link>> named_links(const UnitCodec& codec, const TrainOptions& options,
                                                        const Run& run);

}  // namespace spinet
