#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/receipt.hpp"

namespace daysync {

// How a run ended.
struct Outcome {
  enum class Kind : std::uint8_t {
    succeeded,
    kept,     // it left the target as it was, to protect it
    passed,   // there was nothing to do
    blocked,  // it waits for a date that another run must fill
    failed,
    cancelled,
    interrupted,  // the engine stopped or died under it, which costs no retry
  };

  Kind kind = Kind::failed;
  std::string reason;
  std::string hint;  // what to do; for `kept`, the command that forces it, if one does
  bool retryable = false;
  bool in_doubt = false;  // it had reached the warehouse, so only the ledger can tell whether it committed
  std::optional<std::int64_t> rows;
  std::vector<Receipt> receipts;
  std::string cause;                   // of a failure that is not its node's own; see shared_cause()
  std::chrono::seconds retry_after{};  // the least wait that a server asked for
  bool seen = false;                   // a person at a terminal was waiting for it
};

}  // namespace daysync
