#include "core/transport.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>

namespace spinet {
namespace {

template <class T>
void add_to(std::span<T> sums, const T* terms) {
  constexpr std::size_t kBlock = 16;  // a loop of fixed length over a copy is vectorised at -O2
  std::size_t i = 0;
  for (std::array<T, kBlock> block; i + kBlock <= sums.size(); i += kBlock) {
    std::copy_n(terms + i, kBlock, block.begin());
    for (std::size_t k = 0; k < kBlock; ++k) sums[i + k] += block[k];
  }
  for (; i < sums.size(); ++i) sums[i] += terms[i];
}

// Each call starts with a meeting, at which the ranks announce what they are about to do. So a rank that has failed,
// or is out of step, makes the others throw instead of hang, and before any of their buffers is in use.
class MeetingRanks final : public Ranks {
 public:
  explicit MeetingRanks(std::unique_ptr<Transport> transport)
      : transport_(std::move(transport)), said_(count()), heard_(count()), out_(count()), in_(count()) {}

  ~MeetingRanks() override {
    if (!left_ && !leave("", std::uncaught_exceptions() > 0)) abort(1);
  }

  std::size_t count() const override { return transport_->count(); }
  std::size_t index() const override { return transport_->index(); }

  std::vector<std::string> exchange(std::span<const std::string_view> parts) override {
    if (parts.size() != count()) throw Error(fmt::format("{} ranks cannot exchange {} parts", count(), parts.size()));
    for (std::size_t r = 0; r < count(); ++r) said_[r] = {Call::exchange, parts[r].size()};
    meet_in_step();
    std::vector<std::string> received(count());
    for (std::size_t r = 0; r < count(); ++r) {
      received[r] = r == index() ? std::string(parts[r]) : std::string(heard_[r].bytes, '\0');
      out_[r] = std::as_bytes(std::span(parts[r]));
      in_[r] = std::as_writable_bytes(std::span(received[r]));
    }
    transport_->transfer(out_, in_);
    return received;
  }

  void sum(std::span<float> values) override { sum_by_slices(values, float_terms_, Call::sum_floats); }
  void sum(std::span<double> values) override { sum_by_slices(values, double_terms_, Call::sum_doubles); }

  std::optional<std::vector<std::string>> leave(std::string_view words, bool failed) override {
    constexpr std::chrono::seconds kPatience(3);
    const auto deadline = failed ? std::chrono::steady_clock::now() + kPatience : Transport::Deadline::max();
    left_ = true;
    std::fill(said_.begin(), said_.end(), Announcement{Call::leave});
    do {
      if (!meet(deadline)) return std::nullopt;
    } while (!std::all_of(heard_.begin(), heard_.end(), [](Announcement one) { return one.call == Call::leave; }));
    return gather(words);
  }

  [[noreturn]] void abort(int status) override {
    transport_->abort(status);
    std::terminate();  // a virtual call is not known never to return
  }

 private:
  enum class Call : std::uint64_t { exchange, sum_floats, sum_doubles, leave };

  struct Announcement {
    Call call = Call::leave;
    std::uint64_t bytes = 0;
  };

  bool meet(Transport::Deadline deadline) {
    for (std::size_t r = 0; r < count(); ++r) {
      out_[r] = std::as_bytes(std::span(&said_[r], 1));
      in_[r] = std::as_writable_bytes(std::span(&heard_[r], 1));
    }
    heard_[index()] = said_[index()];
    return transport_->meet(out_, in_, deadline);
  }

  void meet_in_step() {
    meet(Transport::Deadline::max());
    const Announcement mine = said_[index()];
    for (std::size_t r = 0; r < count(); ++r) {
      if (heard_[r].call == Call::leave) throw RankLeft(fmt::format("rank {} has left the job", r));
    }
    for (const Announcement theirs : heard_) {
      if (theirs.call != mine.call || (mine.call != Call::exchange && theirs.bytes != mine.bytes)) {
        throw Error("the ranks are out of step; all must run one version of spinet, with the same options");
      }
    }
  }

  // Each rank adds up one slice, in a fixed order, and hands it to the others. MPI_Allreduce moves no fewer bytes, and
  // promises neither an order nor the same bits on every rank.
  template <class T>
  void sum_by_slices(std::span<T> values, std::vector<T>& terms, Call call) {
    const auto slice = [&](std::size_t r) {
      const std::size_t first = values.size() * r / count();
      return values.subspan(first, values.size() * (r + 1) / count() - first);
    };
    const std::span<T> mine = slice(index());
    terms.resize(std::max(terms.size(), mine.size() * count()));
    std::fill(said_.begin(), said_.end(), Announcement{call, values.size_bytes()});
    meet_in_step();
    for (std::size_t r = 0; r < count(); ++r) {
      out_[r] = std::as_bytes(slice(r));
      in_[r] = std::as_writable_bytes(std::span(terms).subspan(r * mine.size(), mine.size()));
    }
    transport_->transfer(out_, in_);
    for (std::size_t r = 0; r < count(); ++r) {
      if (r != index()) add_to(mine, terms.data() + r * mine.size());
      out_[r] = std::as_bytes(mine);
      in_[r] = std::as_writable_bytes(slice(r));
    }
    transport_->transfer(out_, in_);
  }

  std::unique_ptr<Transport> transport_;
  std::vector<Announcement> said_;
  std::vector<Announcement> heard_;
  std::vector<std::span<const std::byte>> out_;
  std::vector<std::span<std::byte>> in_;
  std::vector<float> float_terms_;
  std::vector<double> double_terms_;
  bool left_ = false;
};

}  // namespace

std::unique_ptr<Ranks> ranks_over(std::unique_ptr<Transport> transport) {
  return std::make_unique<MeetingRanks>(std::move(transport));
}

}  // namespace spinet
