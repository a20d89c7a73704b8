#include "model.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace daysync::testing {
namespace {

// Three batches.
constexpr std::size_t source_rows = 500;
constexpr std::size_t note_size = 1500;

std::string iso_date(const Act& act) {
  return fmt::format("{}-{}-{}", act.date.substr(0, 4), act.date.substr(4, 2), act.date.substr(6));
}

// The other rows of `base` stay.
Items folded(const Items& base, const Items& increment) {
  Items result;
  std::ranges::set_union(increment, base, std::back_inserter(result), {}, &Item::id, &Item::id);
  return result;
}

}  // namespace

const std::vector<Recipe>& recipes_under_test() {
  using enum Recipe::Effect;
  static const std::string by_date = R"(, partition: "ds=${bizdate}")";
  static const std::string full = "kind: full, from: src.item, to: dw.t";
  static const std::string mirror = "kind: mirror, from: src.item, to: dw.t";
  static const std::string fold = "kind: merge, from: dw.fed, to: dw.t, key: id";
  static const std::string increments = "kind: incremental, from: src.item, cursor: changed, to: dw.";
  static const std::string copy = "kind: full, from: src.item, to: dw.fed";
  static const std::string script = "kind: sql, connection: dw, after: feed, sql: ";
  static const std::string columns = "id integer, qty bigint, note text, changed timestamp";
  static const std::vector<Recipe> recipes{
      {.name = "full", .node = full},
      {.name = "full, partitioned", .node = full + by_date, .partitioned = true},
      {.name = "full, user's table",
       .node = full + by_date,
       .setup = fmt::format("create table t ({}, ds text, primary key (ds, id))", columns),
       .partitioned = true},
      {.name = "incremental", .effect = increment, .node = increments + "t" + by_date, .partitioned = true},
      {.name = "merge", .effect = merge, .node = fold, .feeder = increments + "fed"},
      {.name = "merge, partitioned",
       .effect = merge,
       .node = fold + by_date,
       .feeder = increments + "fed" + by_date,
       .partitioned = true},
      {.name = "mirror", .node = mirror + ", cursor: changed"},
      {.name = "mirror, partitioned", .node = mirror + ", cursor: changed" + by_date, .partitioned = true},
      {.name = "mirror, no cursor", .node = mirror},
      {.name = "sql, overwrite",
       .node = script + R"("INSERT OVERWRITE TABLE t PARTITION (ds=${bizdate}) SELECT * FROM fed")",
       .feeder = copy,
       .partitioned = true,
       .follows_drift = false},
      {.name = "sql, append",
       .effect = append,
       .node = script + R"("INSERT INTO t SELECT * FROM fed WHERE id % 2 = 0; )" +
               R"(INSERT INTO t SELECT * FROM fed WHERE id % 2 = 1")",
       .feeder = copy,
       .setup = fmt::format("create table t ({})", columns),
       .follows_drift = false},
      {.name = "shell",
       .effect = command,
       .node = R"(kind: shell, command: "sleep 600 & echo begun >> marks; echo busy; )"
               R"(echo run $DAYSYNC_RUN ended >> marks")",
       .follows_drift = false},
      {.name = "lifecycle", .node = full + by_date + ", lifecycle: 1", .partitioned = true, .expires = true}};
  return recipes;
}

const std::vector<Act>& acts_in_order() {
  static const std::vector<Act> acts{{.name = "first run", .date = "20240301"},
                                     {.name = "next date", .date = "20240302"},
                                     {.name = "rerun", .date = "20240302", .rerun = true},
                                     {.name = "drift", .date = "20240303", .drifts = true}};
  return acts;
}

std::string Model::advance(const Act& given, const EngineTraits& source) {
  Act act = given;
  act.drifts = act.drifts && recipe_.follows_drift;
  ++generation_;
  change_source(act);
  before_ = after_;
  const std::string slice = recipe_.partitioned ? act.date : "";
  if (recipe_.effect != Recipe::Effect::command) after_[slice] = slice_after(act, slice);
  return source_sql(act, source);
}

void Model::expire(const std::string& partition) {
  before_.erase(partition);
  after_.erase(partition);
}

// Only the values are random. Which rows change is not, so that a run takes the steps of its rehearsal.
void Model::change_source(const Act& act) {
  std::erase_if(source_, [&](const Item& item) { return item.id % 10 == generation_; });
  while (source_.size() < source_rows) source_.push_back({.id = ++last_id_});
  for (Item& item : source_) {
    if (!item.note.empty() && item.id % 7 == generation_) continue;
    item.qty = static_cast<std::int64_t>(1'000'000 + random_() % 1'000'000) * (act.drifts ? 10'000 : 1);
    item.note.clear();
    while (item.note.size() < note_size) item.note += item.note + fmt::format("{:016x}", random_());
    item.note.resize(note_size);
    item.changed = fmt::format("{} 10:00:{:02}", iso_date(act), generation_);
    if (act.drifts) item.extra = fmt::format("x{:04}", random_() % 10'000);
  }
}

std::string Model::source_sql(const Act& act, const EngineTraits& source) const {
  std::string sql;
  if (generation_ == 1) {
    sql = fmt::format(
        "drop table if exists item; create table item (id integer primary key, qty integer, note text, "
        "changed "
        "{});",
        source.time_type);
  }
  if (act.drifts) sql += source.widen_qty + "alter table item add extra text;";
  sql += "begin; delete from item; insert into item values\n";
  for (const Item& item : source_) {
    const std::string extra = item.extra ? ", '" + *item.extra + "'" : ", null";
    sql += fmt::format("({}, {}, '", item.id, item.qty) + item.note;
    sql += fmt::format("', '{}'{}),", item.changed, act.drifts ? extra : "");
  }
  sql.back() = ';';
  return sql + "commit;";
}

Items Model::slice_after(const Act& act, const std::string& slice) const {
  Items rows = source_;
  if (recipe_.effect == Recipe::Effect::increment || recipe_.effect == Recipe::Effect::merge) {
    const std::string day = iso_date(act);
    std::erase_if(rows, [&](const Item& item) { return !item.changed.starts_with(day); });
  }
  // What the run builds on: the table itself, or the partition before its own.
  const auto end = recipe_.partitioned ? before_.lower_bound(slice) : before_.end();
  if (end == before_.begin()) return rows;
  const Items& base = std::prev(end)->second;
  if (recipe_.effect == Recipe::Effect::merge) return folded(base, rows);
  if (recipe_.effect == Recipe::Effect::append) {
    rows.insert(rows.end(), base.begin(), base.end());
    std::ranges::sort(rows);
  }
  return rows;
}

}  // namespace daysync::testing
