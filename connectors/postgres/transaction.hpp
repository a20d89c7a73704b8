#pragma once

#include "connectors/postgres/session.hpp"

namespace daysync::postgres {

// A transaction, or a savepoint if one is open. It is rolled back unless it was committed.
class Transaction {
 public:
  explicit Transaction(Session& session);
  ~Transaction() { roll_back(); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();
  void roll_back() noexcept;

 private:
  Session& session_;
  bool nested_;
  bool open_ = true;
};

}  // namespace daysync::postgres
