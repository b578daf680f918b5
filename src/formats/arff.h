#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/csv/body.h"
#include "formats/table_source.h"

namespace spinet {

inline constexpr CsvDialect kArffDialect{.separator = ',', .quote = '\'', .backslash = true, .comment = '%'};

struct ArffAttribute {
  bool is_number = false;
  bool is_flag = false;  ///< Declared as {0,1}.
  std::string omitted;   ///< What a sparse row means by leaving it out: 0, or the first of the declared values.
};

/// The length of the text before the first of `ends` that stands outside quotes.
std::size_t arff_item_length(std::string_view text, std::string_view ends);

/// Rows such as "{0 1.5, 7 red}".
std::unique_ptr<TableSource> open_sparse_arff(InputStream& input, BodyPlan plan, std::vector<ArffAttribute> attributes,
                                              const Reading& reading);

}  // namespace spinet
