#include "train/feed.h"

#include <algorithm>

#include "core/matrix.h"

namespace spinet {

void Feed::for_each_window(const std::function<void()>& visit) const {
  for (size_t window = 0; window < windows; ++window) {
    if (load) load(0, window);
    visit();
  }
}

double Feed::sum(double value) const {
  if (ranks != nullptr) ranks->sum(std::span(&value, 1));
  return value;
}

double Feed::largest(double value) const {
  if (ranks == nullptr) return value;
  std::vector<double> values(ranks->count());
  values[ranks->index()] = value;
  ranks->sum(values);
  return std::ranges::max(values);
}

// In one message, since each costs a network's latency.
size_t Feed::average(std::span<const std::span<float>> weights) const {
  thread_local AlignedVector<float> message;
  message.clear();
  for (const std::span<float> part : weights) message.insert(message.end(), part.begin(), part.end());
  ranks->sum(message);
  const float share = 1 / static_cast<float>(ranks->count());
  const float* sums = message.data();
  for (const std::span<float> part : weights) {
    for (float& weight : part) weight = share * *sums++;
  }
  return message.size() * sizeof(float);
}

}  // namespace spinet
