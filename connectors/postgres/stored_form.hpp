#pragma once

#include <functional>
#include <string>

#include "connectors/postgres/session.hpp"
#include "core/data/column.hpp"
#include "core/data/stored_form.hpp"

namespace daysync::postgres {

// Whether the type may pad, round, cut, reorder or refuse a value that core takes to fit it.
bool may_alter(const ColumnType& type);

// SQL over two texts: whether `stored`, which the type gives back for `sent`, is another value. Padding is
// not, nor the case of a uuid, nor the spacing, order and escapes of JSON.
std::string is_another_value(const ColumnType& type, const std::string& sent, const std::string& stored);

// One of Warehouse::stored_forms(). `idle_session` gives a session that can take a statement now.
StoredForm stored_form(const ColumnType& source, const ColumnType& target,
                       std::function<Session&()> idle_session);

}  // namespace daysync::postgres
