#pragma once

#include <filesystem>
#include <memory>

#include "core/config/config.hpp"
#include "core/engine/source.hpp"

namespace daysync {

// Holds a source to a connection's `max_rate`. Every reader of the connection, in any process, pays for each
// batch by sleeping with `turn_file` locked, so together they cannot exceed it.
std::unique_ptr<Source> paced(std::unique_ptr<Source> source, Rate rate, std::filesystem::path turn_file);

}  // namespace daysync
