#pragma once

#include <memory>

#include "connectors/sqlite/session.hpp"

namespace daysync::sqlite {

std::unique_ptr<Script> open_script(Session& session);

}  // namespace daysync::sqlite
