#pragma once

#include <memory>
#include <string_view>

#include "connectors/mysql/charsets.hpp"
#include "connectors/mysql/session.hpp"
#include "core/engine/row_reader.hpp"

namespace daysync::mysql {

// Streams the rows of `select`, holding one at a time besides the batch. The others must outlive the reader.
std::unique_ptr<RowReader> open_reader(Session& session, Charsets& charsets, std::string_view select);

}  // namespace daysync::mysql
