#include "reading.hpp"

#include <fmt/format.h>

#include "core/data/value_text.hpp"

namespace daysync::testing {
namespace {

void append_cell(std::string& line, Value value) {
  if (value.is_null()) {
    line += "NULL";
  } else if (value.kind() == ValueKind::zero_date) {
    line += "<zero>";
  } else if (value.kind() == ValueKind::invalid) {
    line += fmt::format("<invalid {}>", value.bytes());
  } else if (value.kind() == ValueKind::binary) {
    line += 'x';
    for (const char byte : value.bytes()) line += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  } else {
    append_text(line, value);
  }
}

}  // namespace

SessionTime session_time(const std::string& zone, const std::string& date) {
  const Zone named = Zone::named(zone).value();
  return {named, named.instant_of(BizDate::parse(date).value())};
}

std::unique_ptr<Source> open_mysql(const Endpoint& endpoint, const SessionTime& time) {
  return mysql_connector().open_source(endpoint, time, {});
}

Lines read_lines(Source& source, const std::string& select) {
  Lines lines;
  RowBatch rows;
  for (const auto reader = source.read(select); reader->next(rows);) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::string line;
      for (const Value value : rows.row(i)) append_cell(line += '|', value);
      lines.push_back(line.substr(1));
    }
  }
  return lines;
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return fmt::format("{}: {}", to_string(error.code()), error.what());
  }
  return "no failure";
}

bool is_mariadb(const TestDatabase& database) {
  return database.value("select version() like '%MariaDB%'") == "1";
}

}  // namespace daysync::testing
