#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace daysync {

enum class ErrorCode : std::uint8_t {
  usage,        // a command or request is wrong
  config,       // the configuration is wrong
  unavailable,  // may pass: a lost connection, a deadlock, a restarting server, a full disk
  rejected,     // a server refused the login or the statement, and would again
  bad_value,    // a value cannot arrive unchanged
  schema,       // source and target do not fit each other
  conflict,     // the rows or the state belong to someone else
  check,        // the rows failed one of the node's checks
  internal,
};

std::string_view to_string(ErrorCode code);

// A fault that is no node's own: it strikes whatever uses the same server, login or disk.
struct SharedFault {
  enum class Kind : std::uint8_t { none, unreachable, refused, full };

  Kind kind = Kind::none;
  std::string place;  // a connection's name, or a path
};

// The one exception type. Neither text ever holds a secret, and of a row only its key and the bad value.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::string hint = {}, SharedFault shared = {});

  ErrorCode code() const { return code_; }
  // What the user can do about it; may be empty.
  const std::string& hint() const { return hint_; }
  bool retryable() const { return code_ == ErrorCode::unavailable; }
  const SharedFault& shared() const { return shared_; }

 private:
  ErrorCode code_;
  std::string hint_;
  SharedFault shared_;
};

}  // namespace daysync
