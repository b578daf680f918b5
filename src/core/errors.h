#pragma once

#include <fmt/format.h>

#include <utility>

#include "spinet/error.h"

namespace spinet {

/// Throws InputError. Say where, what was expected, what came, and what to do.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace spinet
