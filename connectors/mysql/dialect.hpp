#pragma once

#include <string_view>

#include "core/sql/dialect.hpp"

namespace daysync::mysql {

inline constexpr std::string_view engine_name = "mysql";

// Holds under the sql_mode that every Session sets.
inline constexpr Dialect dialect{.name_quote = '`',
                                 .backtick_names = true,
                                 .double_quoted_text = true,
                                 .backslash_escapes = true,
                                 .hash_comments = true};

}  // namespace daysync::mysql
