#include "spinet/anneal.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <thread>

#include "core/stopwatch.h"
#include "core/threads.h"
#include "spin/anneal_options.h"
#include "spin/recombine.h"
#include "spin/reduction.h"
#include "spin/schedule.h"
#include "spin/tally.h"
#include "spin/tempering.h"

namespace spinet {
namespace spin {
namespace {

constexpr size_t kDefaultReads = 64;
constexpr size_t kDefaultSweeps = 1000;
constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();
constexpr double kNever = std::numeric_limits<double>::infinity();

// A read ends after so many sweeps or at a time, whichever comes first, and cools fast enough for both.
struct Pace {
  size_t sweeps = kUnlimited;
  double deadline = kNever;
  bool recombine = false;
};

Graph graph_of(const Problem& problem, double direction) {
  const Units units = problem.kind == ProblemKind::qubo ? Units::zero_one : Units::plus_minus;
  Graph graph = make_graph(problem.variables, problem.terms, units, -direction);
  if (problem.kind == ProblemKind::maxcut) std::fill(graph.biases.begin(), graph.biases.end(), 0);
  return graph;
}

Schedule schedule_of(const AnnealOptions& options, const Graph& graph, const Sweeper& sweeper) {
  const Cooling cooling = cooling_of(options);
  if (options.temperatures.empty()) return automatic_schedule(graph, sweeper, cooling);
  if (cooling == Cooling::given) return Schedule(options.temperatures);
  return {cooling, options.temperatures.front(), options.temperatures.back()};
}

// Elimination keeps the optimum, but neither the other states' order nor their odds at a temperature.
bool seeks_only_the_optimum(const AnnealOptions& options) {
  return options.temperatures.empty() && options.descent != false && options.starts.empty() && options.top == 1;
}

// Runs blocks of reads in waves, side by side. A block's result depends on its number alone, and the tally takes the
// blocks in order, so that threads change nothing.
class Annealer {
 public:
  Annealer(const Problem& problem, const AnnealOptions& options, const Run& run)
      : options_(options),
        run_(run),
        descent_(options.descent.value_or(!has_fixed_temperature(options))),
        most_reads_(most_reads(problem, options)),
        tally_(problem, options),
        reduction_(graph_of(problem, tally_.direction()), options.clamps, seeks_only_the_optimum(options)),
        sweeper_(core(), {.rule = options.rule.value_or(FlipRule::metropolis), .shared_noise = descent_}),
        schedule_(schedule_of(options, core(), sweeper_)) {
    constexpr size_t kWaveBytes = size_t{256} << 20;
    const size_t block_bytes = (problem.variables + 1) * kLanes * (2 + options.tempering.value_or(0));
    most_blocks_ = std::max<size_t>(1, kWaveBytes / block_bytes);
    workers_ = std::min(thread_count(), most_blocks_);
  }

  AnnealResult solve() {
    if (core().size() == 0) {
      run_reads(options_.reads.value_or(kDefaultReads), 0);
    } else if ((options_.time || options_.target) && !options_.reads && !options_.sweeps && !options_.tempering &&
               options_.temperatures.empty()) {
      run_open_ended();
    } else {
      run_as_asked();
    }
    // A preview depends on the clock, so it counts only where the reads already do.
    const bool open_to_preview = descent_ && (run_.stop_requested() || (options_.time && !options_.reads));
    if (open_to_preview && preview_cost() < tally_.best_cost()) tally_.add(*preview_);
    if (descent_ && options_.top > 1) tally_.add_neighbors_of_top(reduction_);
    AnnealResult result = tally_.take_result();
    result.first_temperature = schedule_.at(0);
    result.last_temperature = schedule_.at(1);
    result.trace = std::move(trace_);
    result.optimal = core().size() == 0;
    result.interrupted = run_.stop_requested();
    result.seconds = clock_.seconds();
    return result;
  }

 private:
  const Graph& core() const { return reduction_.core(); }
  double deadline() const { return options_.time.value_or(kNever); }
  bool stopping() const { return run_.stop_requested() || preview_met_target_; }
  bool finished() const {
    return tally_.reads() > 0 &&
           (stopping() || tally_.meets_target(tally_.best_cost()) || clock_.seconds() >= deadline());
  }

  void run_as_asked() {
    size_t sweeps = options_.time && !has_fixed_temperature(options_) ? kUnlimited : kDefaultSweeps;
    if (cooling_of(options_) == Cooling::given && options_.temperatures.size() > 1 && !options_.tempering) {
      sweeps = options_.temperatures.size();
    }
    sweeps = options_.sweeps.value_or(sweeps);
    const size_t open_reads = options_.time || options_.target ? most_reads_ : kDefaultReads;
    run_reads(options_.reads.value_or(sweeps == kUnlimited ? workers_ * kLanes : open_reads), sweeps);
  }

  void run_reads(size_t reads, size_t sweeps) {
    // Short blocks go many to a wave, so that starting the threads does not outweigh them.
    constexpr double kWaveWork = 1e6;
    const double work =
        static_cast<double>(core().neighbors.size() + 8 * core().size() + 64) * (static_cast<double>(sweeps) + 8);
    const size_t wave = std::min(workers_ * static_cast<size_t>(1 + kWaveWork / work), most_blocks_);
    planned_reads_ = reads;
    while (tally_.reads() < reads && !finished()) {
      const size_t left = reads - tally_.reads();
      const double now = clock_.seconds();
      const size_t shares = sweeps == kUnlimited ? ceil_div(left, wave * kLanes) : 1;
      const Pace pace{sweeps, now + (deadline() - now) / static_cast<double>(shares)};
      run_wave(std::min(left, wave * kLanes), [&](size_t /*block*/) { return pace; });
    }
  }

  // Ever longer reads meet an easy target early, and find a narrow optimum that slow cooling passes by for a wider
  // valley. With a time, they give way to the longest reads that it allows; at once, if even those will be short.
  void run_open_ended() {
    constexpr double kBlocksToDouble = 16;
    constexpr size_t kRecombiningSweeps = 1000;  // recombining costs several hundred
    const auto growing = [&](size_t block) {
      const auto sweeps =
          static_cast<size_t>(std::exp2(std::min(5 + static_cast<double>(block) / kBlocksToDouble, 22.0)));
      return Pace{sweeps, deadline(), sweeps >= kRecombiningSweeps};
    };
    planned_reads_ = most_reads_;
    const double began = clock_.seconds();
    run_wave(workers_ * kLanes, growing);
    const double short_until = clock_.seconds() - began < deadline() / 200 ? deadline() / 3 : 0;
    while (!finished() && tally_.reads() < most_reads_ && clock_.seconds() < short_until) {
      run_wave(workers_ * kLanes, growing);
    }
    // It ends as the last short read did, which has shown how long that takes.
    const Pace longest{kUnlimited, deadline() - finishing_seconds_, growing(tally_.reads() / kLanes - 1).recombine};
    if (!options_.time || finished() || clock_.seconds() >= longest.deadline) return;
    run_wave(workers_ * kLanes, [&](size_t /*block*/) { return longest; });
  }

  void run_wave(size_t reads, FunctionRef<Pace(size_t block)> pace_of) {
    const size_t first_block = ceil_div(tally_.reads(), kLanes);
    std::vector<ReadBlock> blocks(ceil_div(reads, kLanes));
    wave_reads_ = reads;
    // Only a read far longer than the one traced before is worth the time of another trace.
    const bool traced = options_.trace && (traced_sweeps_ == 0 || pace_of(first_block).sweeps / 2 > traced_sweeps_);
    if (traced) traced_sweeps_ = pace_of(first_block).sweeps;
    parallel_for(blocks.size(), [&](size_t i) {
      blocks[i] =
          run_block(first_block + i, std::min(kLanes, reads - i * kLanes), pace_of(first_block + i), traced && i == 0);
    });
    for (const ReadBlock& block : blocks) {
      // A sample that was cut short has not reached equilibrium.
      const size_t planned = pace_of(first_block).sweeps;
      if (!descent_ && tally_.reads() > 0 && planned != kUnlimited && block.sweeps < planned) break;
      tally_.add(block);
      if (tally_.meets_target(tally_.best_cost())) break;
    }
  }

  ReadBlock run_block(size_t block, size_t reads, Pace pace, bool traced) {
    const size_t first_read = options_.first_read + block * kLanes;
    Random random = Random(run_.seed, "anneal").fork(first_read);
    Replicas states = starting_states(first_read, random);
    const double began = clock_.seconds();
    std::vector<TracePoint> trace;
    const auto fraction_after = [&](size_t sweeps) -> std::optional<double> {
      if (sweeps >= pace.sweeps || stopping()) return std::nullopt;
      const double by_clock = options_.time ? (clock_.seconds() - began) / (pace.deadline - began) : 0;
      if (by_clock >= 1 || pace.deadline <= began) return std::nullopt;
      const double fraction = std::max(schedule_.fraction_of(sweeps, pace.sweeps), by_clock);
      if (sweeps % sweeps_between_looks() == 0) show_progress(fraction, states, reads, sweeps);
      if (traced && !options_.tempering && sweeps > 0 &&
          fraction * kTracePoints >= static_cast<double>(trace.size() + 1)) {
        trace.push_back(trace_point(states, reads, sweeps, schedule_.at(fraction)));
      }
      return fraction;
    };
    const auto trace_rungs = [&](size_t sweeps, std::span<const Replicas> rungs) {
      const std::vector<double> temperatures = schedule_.temperatures(rungs.size());
      for (size_t k = 0; traced && k < rungs.size(); ++k)
        trace.push_back(trace_point(rungs[k], reads, sweeps, temperatures[k]));
    };
    const size_t sweeps =
        options_.tempering ? temper(states, random, fraction_after, trace_rungs) : cool(states, random, fraction_after);
    if (traced && trace.size() >= trace_.size()) trace_ = std::move(trace);
    if (descent_ && !options_.starts.empty()) {
      Replicas start = starting_states(first_read, random);
      LaneValues energies = core().energies(states);
      keep_better(states, energies, start, core().energies(start));
    }
    const Stopwatch finishing;
    if (pace.recombine && descent_ && !stopping()) {
      descend_exactly(core(), sweeper_, states);
      recombine_into_best(core(), states);
    }
    ReadBlock result = finish(std::move(states), reads, sweeps, random);
    finishing_seconds_ = finishing.seconds();
    return result;
  }

  Replicas starting_states(size_t first_read, Random& random) const {
    if (options_.starts.empty()) return {core().size(), random};
    Replicas states(core().size());
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const Assignment& start = options_.starts[(first_read + lane) % options_.starts.size()];
      for (size_t spin = 0; spin < core().size(); ++spin) states.set(spin, lane, start[reduction_.kept()[spin]] == 1);
    }
    return states;
  }

  size_t cool(Replicas& states, Random& random, FractionAfter fraction_after) const {
    return sweeper_.sweep(states, random, [&](SweepStatus status) {
      const std::optional<double> fraction = fraction_after(status.sweeps);
      return fraction ? std::optional(schedule_.at(*fraction)) : std::nullopt;
    });
  }

  size_t temper(Replicas& states, Random& random, FractionAfter fraction_after, WatchRungs at_end) const {
    return run_tempering(core(), sweeper_, schedule_.temperatures(*options_.tempering), descent_, states, random,
                         fraction_after, at_end);
  }

  TracePoint trace_point(const Replicas& states, size_t reads, size_t sweep, double temperature) const {
    Random random(run_.seed, "trace");
    const ReadBlock block = tally_.score(reduction_.expand(Replicas(states), random), reads, sweep);
    const double mean =
        std::accumulate(block.sums.begin(), block.sums.begin() + reads, 0.0) / static_cast<double>(reads);
    return {sweep, temperature, tally_.energy_of_sum(mean), tally_.direction() * tally_.cost(block)};
  }

  ReadBlock finish(Replicas states, size_t reads, size_t sweeps, Random& random) const {
    if (descent_) descend_exactly(core(), sweeper_, states);
    return tally_.score(reduction_.expand(std::move(states), random), reads, sweeps);
  }

  size_t sweeps_between_looks() const { return core().size() < 1000 ? 16 : 1; }
  double preview_cost() const { return preview_ ? tally_.cost(*preview_) : kNever; }

  // A long read would show nothing until its end, so now and then a copy of it is finished early.
  void show_progress(double fraction, const Replicas& states, size_t reads, size_t sweeps) {
    const bool watches_target = options_.time && options_.target && !options_.reads;
    if (!(run_.on_progress || watches_target) || std::this_thread::get_id() != caller_) return;
    const double now = clock_.seconds();
    if (now < next_look_) return;
    Random random(run_.seed, "preview");
    ReadBlock preview = finish(states, reads, sweeps, random);
    if (tally_.cost(preview) < preview_cost()) preview_ = std::move(preview);
    const double cost = std::min(preview_cost(), tally_.best_cost());
    if (watches_target && tally_.meets_target(cost)) preview_met_target_ = true;
    next_look_ = now + std::max(kLookSeconds, 50 * (clock_.seconds() - now));
    if (!run_.on_progress) return;
    const double reads_done = static_cast<double>(tally_.reads()) + fraction * static_cast<double>(wave_reads_);
    run_.on_progress({std::max(now / deadline(), reads_done / static_cast<double>(planned_reads_)),
                      fmt::format("best {}  reads {}", tally_.describe(cost), tally_.reads())});
  }

  static constexpr double kLookSeconds = 0.1;
  static constexpr double kTracePoints = 100;

  const Stopwatch clock_;
  const std::thread::id caller_ = std::this_thread::get_id();
  const AnnealOptions& options_;
  const Run& run_;
  const bool descent_;
  const size_t most_reads_;
  Tally tally_;
  const Reduction reduction_;
  const Sweeper sweeper_;
  const Schedule schedule_;
  size_t most_blocks_ = 1;  // in one wave, for memory's sake
  size_t workers_ = 1;
  size_t planned_reads_ = 0;
  size_t wave_reads_ = 0;
  double next_look_ = kLookSeconds;
  std::optional<ReadBlock> preview_;
  std::vector<TracePoint> trace_;
  size_t traced_sweeps_ = 0;
  std::atomic<double> finishing_seconds_ = 0;
  std::atomic<bool> preview_met_target_ = false;
};

}  // namespace
}  // namespace spin

AnnealResult anneal(const Problem& problem, const AnnealOptions& options, const Run& run) {
  spin::check_request(problem, options);
  return with_threads(run.threads, [&] { return spin::Annealer(problem, options, run).solve(); });
}

}  // namespace spinet
