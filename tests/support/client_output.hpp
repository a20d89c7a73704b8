#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace daysync::testing {

using TextCell = std::optional<std::string>;  // nullopt is NULL
using TextRow = std::vector<TextCell>;
using TextRows = std::vector<TextRow>;

// What psql and sqlite3 print in their CSV modes, having been told to print NULL as `null_marker`.
TextRows parse_client_csv(std::string_view text, std::string_view null_marker);

// What the MySQL clients print with --xml, their only format that tells NULL from 'NULL'.
TextRows parse_client_xml(std::string_view text);

}  // namespace daysync::testing
