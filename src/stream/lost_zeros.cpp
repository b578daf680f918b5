#include "stream/lost_zeros.h"

#include <algorithm>
#include <cmath>

#include "core/archive.h"

namespace spinet {
namespace {

constexpr char kBareNumbers = 1;
constexpr char kLeadingZeros = 2;

bool is_padded_with_zeros(const std::string& cell) {
  return cell.size() > 1 && cell[0] == '0' && cell.find_first_not_of("0123456789") == std::string::npos;
}

char sign_of(const Column& column) {
  if (!column.is_numeric()) return std::ranges::any_of(column.levels, is_padded_with_zeros) ? kLeadingZeros : 0;
  const bool is_blank = std::ranges::all_of(column.numbers, [](double number) { return std::isnan(number); });
  return is_blank || column.has_text() ? 0 : kBareNumbers;
}

}  // namespace

void LostZeros::add(const Table& batch) {
  for (size_t c = names_.size(); c < batch.columns.size(); ++c) names_.push_back(batch.columns[c].name);
  signs_.resize(names_.size());
  for (size_t c = 0; c < batch.columns.size(); ++c) signs_[c] |= sign_of(batch.columns[c]);
}

std::vector<std::string> LostZeros::finish(Ranks* ranks) && {
  if (ranks != nullptr) {
    for (const std::string& message : ranks->gather(pack(names_, signs_))) {
      LostZeros theirs;
      unpack(message, theirs.names_, theirs.signs_);
      if (theirs.names_.size() >= names_.size()) names_ = theirs.names_;  // a rank may have no file
      signs_.resize(names_.size());
      for (size_t c = 0; c < theirs.signs_.size(); ++c) signs_[c] |= theirs.signs_[c];
    }
  }
  std::vector<std::string> lost;
  for (size_t c = 0; c < names_.size(); ++c) {
    if (signs_[c] == (kBareNumbers | kLeadingZeros)) lost.push_back(names_[c]);
  }
  return lost;
}

}  // namespace spinet
