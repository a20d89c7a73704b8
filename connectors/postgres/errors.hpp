#pragma once

#include <libpq-fe.h>

#include <string>
#include <string_view>

#include "core/error.hpp"

namespace daysync::postgres {

// Empty if the failure is not the server's own.
std::string sqlstate_of(const PGresult* result);

// The messages of these two begin with the connection's name. `result` may be null.
Error statement_error(std::string_view connection_name, const PGconn* connection, const PGresult* result);
// `connection` failed with verbose errors on, since only their text has the SQLSTATE.
Error login_error(std::string_view connection_name, const PGconn* connection);

}  // namespace daysync::postgres
