#pragma once

#include <string>
#include <string_view>

#include "core/sql/dialect.hpp"

namespace daysync {

// The column that an update trigger's code sets to the present time, whatever the update: by `NEW.column =
// now()` or, given a `table`, by `UPDATE table SET column = now()`. Empty if there is none, or any doubt.
std::string column_stamped_by(std::string_view code, const Dialect& dialect, std::string_view table = {});

}  // namespace daysync
