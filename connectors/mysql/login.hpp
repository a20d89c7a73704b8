#pragma once

#include <mysql.h>

#include <chrono>
#include <memory>

#include "core/engine/endpoint.hpp"

namespace daysync::mysql {

using Handle = std::unique_ptr<MYSQL, decltype(&mysql_close)>;

// Logs in with what `endpoint` says and nothing else: no option file and no environment. A server that cannot
// give the TLS asked for is sent neither the user's name nor anything made from the password.
Handle log_in(const Endpoint& endpoint, std::chrono::seconds timeout);

}  // namespace daysync::mysql
