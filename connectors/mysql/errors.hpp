#pragma once

#include <string_view>

#include "core/error.hpp"

namespace daysync::mysql {

// What a failure that the server or the client library numbered means for a run on `connection`.
Error error_for(std::string_view connection, unsigned number, std::string_view message);

}  // namespace daysync::mysql
