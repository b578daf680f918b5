// What a launcher such as mpirun has given this process: other ranks, and cores.
#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "core/errors.h"
#include "core/transport.h"

namespace spinet {
namespace {

constexpr std::size_t kUnknownCount = 0;

// The variables of Open MPI, of PMI (MPICH, Intel MPI) and of a step of srun, innermost launcher first. SLURM_NTASKS is
// not among them: it is set throughout an allocation. PMIx names a rank, but no count.
std::size_t launched_count() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) return std::max(1L, std::strtol(count, nullptr, 10));
  }
  return std::getenv("PMIX_RANK") != nullptr ? kUnknownCount : 1;
}

// The module stands beside the command in a build tree, and in a folder of its own beside the installed library.
std::filesystem::path find_mpi_module() {
  namespace fs = std::filesystem;
  std::error_code absent;
  const fs::path program = fs::read_symlink("/proc/self/exe", absent).parent_path();
  std::vector<fs::path> folders;
  if (!absent) folders = {program, program / SPINET_BIN_TO_LIB / "spinet"};
  // For code in the program itself, dladdr gives only the name by which that was called.
  if (Dl_info self{}; dladdr(&kUnknownCount, &self) != 0 && fs::path(self.dli_fname).is_absolute()) {
    const fs::path library = fs::canonical(self.dli_fname, absent).parent_path();
    if (!absent) folders.insert(folders.end(), {library, library / "spinet"});
  }
  for (const fs::path& folder : folders) {
    if (fs::path module = folder / "spinet-mpi.so"; fs::exists(module, absent)) return module;
  }
  return {};
}

std::unique_ptr<Transport> open_mpi_transport() {
  const std::filesystem::path path = find_mpi_module();
  if (path.empty()) {
    refuse(
        "this process is one of several ranks, but this spinet has no MPI: install spinet-mpi, build with Open MPI "
        "installed, or start one process. If each process has a job of its own, set SPINET_ALONE=1");
  }
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);  // MPI's own plug-ins need its symbols
  void* open = module != nullptr ? dlsym(module, "spinet_open_mpi_transport") : nullptr;
  if (open == nullptr) throw Error(fmt::format("cannot load MPI: {}", dlerror()));
  return std::unique_ptr<Transport>(reinterpret_cast<decltype(&spinet_open_mpi_transport)>(open)());
}

// A '1' for each core that this process may run on, and then the host's name.
std::string placement() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::string text;
  for (int core = 0; core < CPU_SETSIZE; ++core) text += CPU_ISSET(core, &allowed) ? '1' : '0';
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return text + host.data();
}

}  // namespace

std::unique_ptr<Ranks> join_ranks() {
  const std::size_t launched = launched_count();
  if (launched == 1 || std::getenv("SPINET_ALONE") != nullptr) return nullptr;
  std::unique_ptr<Ranks> ranks = ranks_over(open_mpi_transport());
  if (launched != kUnknownCount && ranks->count() != launched) {
    refuse(
        "the launcher started {} ranks, but MPI found {}: use the mpirun of the MPI that spinet was built with, or "
        "srun --mpi=pmix. If each process has a job of its own, set SPINET_ALONE=1",
        launched, ranks->count());
  }
  return ranks->count() > 1 ? std::move(ranks) : nullptr;
}

int share_of_cores(Ranks& ranks) {
  const std::string mine = placement();
  std::vector<std::string> neighbors = ranks.gather(mine);
  std::erase_if(neighbors,
                [&](const std::string& other) { return other.substr(CPU_SETSIZE) != mine.substr(CPU_SETSIZE); });
  double share = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto may_run = [&](const std::string& rank) { return rank[core] == '1'; };
    if (may_run(mine)) share += 1.0 / static_cast<double>(std::count_if(neighbors.begin(), neighbors.end(), may_run));
  }
  return std::max(1, static_cast<int>(share + 1e-6));  // six thirds may sum to a hair below 2
}

}  // namespace spinet
