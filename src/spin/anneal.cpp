#include "spinet/anneal.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/archive.h"
#include "core/stopwatch.h"
#include "core/threads.h"
#include "spin/anneal_options.h"
#include "spin/lookout.h"
#include "spin/recombine.h"
#include "spin/reduction.h"
#include "spin/schedule.h"
#include "spin/tally.h"
#include "spin/tempering.h"
#include "spinet/ranks.h"

namespace spinet {
namespace spin {
namespace {

constexpr size_t kDefaultReads = 64;
constexpr size_t kDefaultSweeps = 1000;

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

// How many blocks one process may hold at once.
size_t blocks_in_memory(const Problem& problem, const AnnealOptions& options) {
  constexpr size_t kWaveBytes = size_t{256} << 20;
  const size_t block_bytes = (problem.variables + 1) * kLanes * (2 + options.tempering.value_or(0));
  return std::max<size_t>(1, kWaveBytes / block_bytes);
}

// Runs blocks of reads in waves, side by side. A block's result depends on its number alone, and the tally takes the
// blocks in order, so that threads and ranks change nothing.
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
        schedule_(schedule_of(options, core(), sweeper_)),
        most_blocks_(blocks_in_memory(problem, options)),
        crew_(run.ranks, std::min(thread_count(), most_blocks_)),
        lookout_(options, run, clock_, tally_, crew_) {}

  AnnealResult solve() {
    lookout_.confer();
    if (core().size() == 0) {
      run_reads(options_.reads.value_or(kDefaultReads), 0);
    } else if ((options_.time || options_.target) && !options_.reads && !options_.sweeps && !options_.tempering &&
               options_.temperatures.empty()) {
      run_open_ended();
    } else {
      run_as_asked();
    }
    // A preview depends on the clock, so it counts only where the reads already do.
    if (descent_ && (lookout_.agreed().interrupted || (options_.time && !options_.reads))) {
      for (const ReadBlock& preview : lookout_.previews()) {
        if (tally_.cost(preview) < tally_.best_cost()) tally_.add(preview);
      }
    }
    if (descent_ && options_.top > 1) tally_.add_neighbors_of_top(reduction_);
    AnnealResult result = tally_.take_result();
    result.first_temperature = schedule_.at(0);
    result.last_temperature = schedule_.at(1);
    result.trace = std::move(trace_);
    result.optimal = core().size() == 0;
    result.interrupted = lookout_.agreed().interrupted;
    result.seconds = clock_.seconds();
    return result;
  }

 private:
  const Graph& core() const { return reduction_.core(); }
  double deadline() const { return lookout_.deadline(); }
  size_t reads_at_once() const { return crew_.size() * kLanes; }

  void run_as_asked() {
    size_t sweeps = options_.time && !has_fixed_temperature(options_) ? kUnlimited : kDefaultSweeps;
    if (cooling_of(options_) == Cooling::given && options_.temperatures.size() > 1 && !options_.tempering) {
      sweeps = options_.temperatures.size();
    }
    sweeps = options_.sweeps.value_or(sweeps);
    const size_t open_reads = options_.time || options_.target ? most_reads_ : kDefaultReads;
    run_reads(options_.reads.value_or(sweeps == kUnlimited ? reads_at_once() : open_reads), sweeps);
  }

  void run_reads(size_t reads, size_t sweeps) {
    // Short blocks go many to a wave, so that starting the threads, or a round of messages, does not outweigh them.
    const double wave_work = crew_.alone() ? 1e6 : 3e7;
    // A block's work counts a link as 1, a spin as 8, and starting and finishing as 8 sweeps.
    const double work =
        static_cast<double>(core().neighbors.size() + 8 * core().size() + 64) * (static_cast<double>(sweeps) + 8);
    const size_t rounds = std::min(static_cast<size_t>(1 + wave_work / work), most_blocks_ / crew_.most_threads());
    const size_t wave = rounds * reads_at_once();
    planned_reads_ = reads;
    while (tally_.reads() < reads && !lookout_.finished()) {
      const size_t left = reads - tally_.reads();
      const double now = clock_.seconds();
      const size_t shares = sweeps == kUnlimited ? ceil_div(left, wave) : 1;
      const Pace pace{sweeps, now + (deadline() - now) / static_cast<double>(shares)};
      run_wave(std::min(left, wave), [&](size_t /*block*/) { return pace; });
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
    const double began = lookout_.agreed().seconds;
    run_wave(reads_at_once(), growing);
    const double short_until = lookout_.agreed().seconds - began < deadline() / 200 ? deadline() / 3 : 0;
    while (!lookout_.finished() && tally_.reads() < most_reads_ && lookout_.agreed().seconds < short_until) {
      run_wave(std::min(reads_at_once(), most_reads_ - tally_.reads()), growing);
    }
    // It ends as the last short read did, which has shown how long that takes.
    const Pace longest{kUnlimited, deadline() - lookout_.agreed().finishing_seconds,
                       growing(tally_.reads() / kLanes - 1).recombine};
    if (!options_.time || lookout_.finished() || lookout_.agreed().seconds >= longest.deadline) return;
    run_wave(reads_at_once(), [&](size_t /*block*/) { return longest; });
  }

  void run_wave(size_t reads, FunctionRef<Pace(size_t block)> pace_of) {
    const size_t first_block = ceil_div(tally_.reads(), kLanes);
    lookout_.begin_wave(tally_.reads() + reads, planned_reads_);
    // Only a read far longer than the one traced before is worth the time of another trace.
    const bool traced = options_.trace && (traced_sweeps_ == 0 || pace_of(first_block).sweeps / 2 > traced_sweeps_);
    if (traced) traced_sweeps_ = pace_of(first_block).sweeps;
    const auto make = [&](size_t i) {
      const size_t block = first_block + i;
      return run_block(block, std::min(kLanes, reads - i * kLanes), pace_of(block), traced && i == 0);
    };
    const auto meanwhile = [&] { lookout_.confer(); };
    crew_.share(ceil_div(reads, kLanes), make, meanwhile, [&](const ReadBlock& block) {
      // A sample that was cut short has not reached equilibrium.
      const size_t planned = pace_of(first_block).sweeps;
      if (!descent_ && tally_.reads() > 0 && planned != kUnlimited && block.sweeps < planned) return false;
      tally_.add(block);
      return !tally_.meets_target(tally_.best_cost());
    });
    lookout_.confer();
  }

  ReadBlock run_block(size_t block, size_t reads, Pace pace, bool traced) {
    const size_t first_read = block * kLanes;
    Random random = Random(run_.seed, "anneal").fork(first_read);
    Replicas states = starting_states(first_read, random);
    const double began = clock_.seconds();
    std::vector<TracePoint> trace;
    const auto fraction_after = [&](size_t sweeps) -> std::optional<double> {
      if (sweeps >= pace.sweeps || lookout_.should_stop(block)) return std::nullopt;
      const double by_clock = options_.time ? (clock_.seconds() - began) / (pace.deadline - began) : 0;
      if (by_clock >= 1 || pace.deadline <= began) return std::nullopt;
      const double fraction = std::max(schedule_.fraction_of(sweeps, pace.sweeps), by_clock);
      if (sweeps % sweeps_between_looks() == 0) lookout_.look(fraction, [&] { return preview(states, reads, sweeps); });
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
    if (pace.recombine && descent_ && !lookout_.should_stop(block)) {
      descend_exactly(core(), sweeper_, states);
      recombine_into_best(core(), states);
    }
    ReadBlock result = finish(std::move(states), reads, sweeps, random);
    lookout_.end_block(block, result, finishing.seconds());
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

  ReadBlock preview(const Replicas& states, size_t reads, size_t sweeps) const {
    Random random(run_.seed, "preview");
    return finish(states, reads, sweeps, random);
  }

  size_t sweeps_between_looks() const { return core().size() < 1000 ? 16 : 1; }

  static constexpr double kTracePoints = 100;

  const Stopwatch clock_;
  const AnnealOptions& options_;
  const Run& run_;
  const bool descent_;
  const size_t most_reads_;
  Tally tally_;
  const Reduction reduction_;
  const Sweeper sweeper_;
  const Schedule schedule_;
  const size_t most_blocks_;
  Crew crew_;
  Lookout lookout_;
  size_t planned_reads_ = most_reads_;
  std::vector<TracePoint> trace_;
  size_t traced_sweeps_ = 0;
};

AnnealResult solve(const Problem& problem, const AnnealOptions& options, const Run& run) {
  return with_threads(run.threads, [&] { return Annealer(problem, options, run).solve(); });
}

// Only rank 0 can read standard input, and no other needs the file.
AnnealResult solve_for_rank_0(AnnealOptions options, const Run& run) {
  Problem problem;
  unpack(run.ranks->broadcast(""), problem.kind, problem.variables, problem.terms, problem.offset, options.starts,
         options.clamps);
  return solve(problem, options, run);
}

void send_to_ranks(Problem problem, AnnealOptions options, Ranks& ranks) {
  ranks.broadcast(pack(problem.kind, problem.variables, problem.terms, problem.offset, options.starts, options.clamps));
}

}  // namespace
}  // namespace spin

AnnealResult anneal(const Problem& problem, const AnnealOptions& options, const Run& run) {
  if (run.ranks != nullptr && run.ranks->index() != 0) return spin::solve_for_rank_0(options, run);
  spin::check_request(problem, options);
  if (run.ranks != nullptr) spin::send_to_ranks(problem, options, *run.ranks);
  return spin::solve(problem, options, run);
}

}  // namespace spinet
