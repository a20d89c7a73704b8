#include "connectors/postgres/transaction.hpp"

#include <utility>

namespace daysync::postgres {

Transaction::Transaction(Session& session) : session_(session), nested_(session.in_transaction()) {
  session_.run(nested_ ? "SAVEPOINT _daysync" : "BEGIN");
}

void Transaction::commit() {
  // The server answers a COMMIT after a failed statement with ROLLBACK, and no error.
  if (session_.run(nested_ ? "RELEASE _daysync" : "COMMIT").tag() == "ROLLBACK") {
    throw session_.error(ErrorCode::rejected, "nothing was committed, since an earlier statement failed");
  }
  open_ = false;
}

void Transaction::roll_back() noexcept {
  if (!std::exchange(open_, false) || !session_.in_transaction()) return;
  session_.clean_up(nested_ ? "ROLLBACK TO _daysync; RELEASE _daysync" : "ROLLBACK");
}

}  // namespace daysync::postgres
