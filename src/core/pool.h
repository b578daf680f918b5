#pragma once

#include <cstddef>

#include "core/function_ref.h"

// All that threads.cpp and team.cpp need of oneTBB. The check for races puts plain threads in its place.
namespace spinet::pool {

/// Runs `job` on the calling thread, with at most `threads` for its loops.
void limit(int threads, FunctionRef<void()> job);
std::size_t size();

void run_balanced(std::size_t count, FunctionRef<void(std::size_t)> task);
void run_pinned(std::size_t count, FunctionRef<void(std::size_t)> task);

/// Runs `job`, which must not throw, on the calling thread and `count` tasks beside it. Returns once all have ended.
void run_beside(std::size_t count, FunctionRef<void(std::size_t)> task, FunctionRef<void()> job);

}  // namespace spinet::pool
