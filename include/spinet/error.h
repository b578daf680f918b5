#pragma once

#include <stdexcept>

namespace spinet {

/// A failure that the caller's input did not cause, such as a full disk.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad data or a bad option. The message gives the place, the cause and the remedy.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace spinet
