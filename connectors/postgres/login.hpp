#pragma once

#include <libpq-fe.h>

#include <chrono>
#include <memory>
#include <string>

#include "core/engine/connector.hpp"

namespace daysync::postgres {

struct FinishConnection {
  void operator()(PGconn* connection) const { PQfinish(connection); }
};
using Connection = std::unique_ptr<PGconn, FinishConnection>;

// `receiver` gets the server's notices, from the first on.
Connection log_in(const Endpoint& endpoint, PQnoticeReceiver receiver, void* context);

// A URL option that counts seconds.
std::chrono::seconds seconds_option(const Endpoint& endpoint, const std::string& name,
                                    std::chrono::seconds fallback);

}  // namespace daysync::postgres
