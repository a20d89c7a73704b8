#include "changing_source.hpp"

#include <fmt/format.h>

namespace daysync::testing {
namespace {

constexpr BizDate day_zero{std::chrono::year(2024) / 2 / 26};
constexpr int most_ids = 14;

}  // namespace

std::string date_of_day(int day) {
  return (day_zero + day).compact();
}

ChangingSource::ChangingSource(Engine engine, std::mt19937& random)
    : database_(engine), random_(random), model_{.columns = {"v", "optime"}, .slices = {{whole, {}}}} {
  database_.execute(fmt::format("create table item (id int primary key, v varchar(20), optime {})",
                                engine == Engine::postgresql ? "timestamp" : "datetime"));
  change_rows(-1);
}

std::string ChangingSource::write_row(int id, int day) {
  // No two writes share a second, and the first of them is at midnight.
  const int second = serial_++;
  ModelRow row{
      day, {{"optime", fmt::format("{} {:02}:{:02}:00", (day_zero + day).iso(), second / 60, second % 60)}}};
  std::string names = "id";
  std::string values = std::to_string(id);
  for (const auto& column : model_.columns) {
    if (column != "optime" && pick(5) != 0) {
      row.cells[column] = column == "v"
                              ? fmt::format("李{}", second)
                              : std::to_string(second + (wide_.contains(column) ? 5'000'000'000 : 0));
    }
    names += ", " + column;
    values += row.cells.contains(column) ? ", '" + row.cells[column] + "'" : ", null";
  }
  model_.slices[whole][id] = row;
  return fmt::format("insert into item ({}) values ({});", names, values);
}

void ChangingSource::change_rows(int day) {
  std::string sql;
  for (int left = pick(6); left >= 0; --left) {
    const int id = pick(most_ids);
    sql += fmt::format("delete from item where id = {};", id);
    model_.slices[whole].erase(id);
    if (pick(4) != 0) sql += write_row(id, day);
  }
  database_.execute(sql);
}

void ChangingSource::change_schema() {
  const std::string column = fmt::format("extra{}", pick(3));
  auto& rows = model_.slices[whole];
  if (model_.columns.insert(column).second) {
    database_.execute(fmt::format("alter table item add column {} int default 7", column));
    for (auto& [id, row] : rows) row.cells[column] = "7";
  } else if (wide_.insert(column).second) {
    if (database_.engine() == Engine::mysql)
      database_.execute(fmt::format("alter table item modify {} bigint", column));
    if (database_.engine() == Engine::postgresql)
      database_.execute(fmt::format("alter table item alter {} type bigint", column));
  } else {
    database_.execute(fmt::format("alter table item drop column {}", column));
    model_.columns.erase(column);
    wide_.erase(column);
    for (auto& [id, row] : rows) row.cells.erase(column);
  }
}

}  // namespace daysync::testing
