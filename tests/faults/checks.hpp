#pragma once

#include "stage.hpp"

namespace daysync::testing {

enum class Moment : std::uint8_t { after_fault, after_recovery };

// Every value of `t` is the model's: as after the run if its receipt is in the ledger, and otherwise as
// before.
Problems check_rows(Stage& stage, Moment moment);

// A run has succeeded if and only if its receipt is in the ledger, and none is left running. Until the
// recovery, a run may say that it does not know.
Problems check_history(const Stage& stage, Moment moment);

// No table or file is left over.
Problems check_debris(const Stage& stage);

// Waits for the daemon's descendants and their sessions to end, and names those that do not.
Problems check_processes(const Stage& stage, std::chrono::seconds patience = std::chrono::seconds(60));

}  // namespace daysync::testing
