// A module of its own, loaded only under a launcher: linking MPI would slow the start of every command.
#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <vector>

#include "core/transport.h"

namespace spinet {
namespace {

// An error of MPI's ends the job with MPI's own message, so no call's result needs checking.
class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    MPI_Initialized(&started_by_caller_);
    int level = 0;
    if (started_by_caller_ == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_dup(MPI_COMM_WORLD, &world_);
    MPI_Comm_set_errhandler(world_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_size(world_, &count_);
    MPI_Comm_rank(world_, &index_);
  }

  ~MpiTransport() override {
    MPI_Comm_free(&world_);
    if (started_by_caller_ == 0) MPI_Finalize();
  }

  std::size_t count() const override { return count_; }
  std::size_t index() const override { return index_; }

  // MPI's own waits spin, and would take the core from a rank that still works.
  bool meet(Outgoing out, Incoming in, Deadline deadline) override {
    using namespace std::chrono_literals;
    post(out, in, kMeetingTag);
    for (const auto began = Deadline::clock::now(); !arrived();) {
      const auto now = Deadline::clock::now();
      if (now >= deadline) return false;
      if (now - began < 1ms) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>((now - began) / 32, 2ms));
      }
    }
    return true;
  }

  // A long message moves only while both ends poll.
  void transfer(Outgoing out, Incoming in) override {
    post(out, in, kTransferTag);
    while (!arrived()) std::this_thread::yield();
  }

  [[noreturn]] void abort(int status) override {
    MPI_Abort(world_, status);
    std::_Exit(status);
  }

 private:
  static constexpr int kMeetingTag = 0;
  static constexpr int kTransferTag = 1;

  // MPI counts in ints. Pieces with one tag arrive in order.
  template <class Byte, class Start>
  void post_pieces(std::span<Byte> bytes, int rank, int tag, Start start) {
    constexpr std::size_t kPiece = std::size_t{1} << 30;
    for (std::size_t first = 0; first < bytes.size(); first += kPiece) {
      const auto size = static_cast<int>(std::min(kPiece, bytes.size() - first));
      start(&bytes[first], size, MPI_BYTE, rank, tag, world_, &requests_.emplace_back());
    }
  }

  void post(Outgoing out, Incoming in, int tag) {
    requests_.clear();
    for (int step = 1; step < count_; ++step) {  // in a ring, so that not all write to one rank at once
      const int to = (index_ + step) % count_;
      const int from = (index_ + count_ - step) % count_;
      post_pieces(in[from], from, tag, MPI_Irecv);
      post_pieces(out[to], to, tag, MPI_Isend);
    }
  }

  bool arrived() {
    int all = 0;
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &all, MPI_STATUSES_IGNORE);
    return all != 0;
  }

  int started_by_caller_ = 0;
  MPI_Comm world_ = MPI_COMM_NULL;
  int count_ = 0;
  int index_ = 0;
  std::vector<MPI_Request> requests_;
};

}  // namespace

Transport* spinet_open_mpi_transport() { return new MpiTransport; }

}  // namespace spinet
