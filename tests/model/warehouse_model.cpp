#include "warehouse_model.hpp"

#include <algorithm>

namespace daysync::testing {
namespace {

ModelRows rows_between(const ModelTable& source, int first, int last) {
  ModelRows rows = source.slices.at(whole);
  std::erase_if(rows, [&](const auto& row) { return row.second.day < first || row.second.day > last; });
  return rows;
}

void store(ModelTable& table, int slice, int day, const std::set<std::string>& columns, ModelRows rows) {
  table.columns.insert(columns.begin(), columns.end());
  table.slices[slice] = std::move(rows);
  table.newest = std::max(table.newest, day);
}

void fold(ModelRows& target, const ModelTable& from, int slice) {
  for (const auto& [id, row] : from.slices.at(slice)) {
    auto& cells = target[id].cells;
    for (const auto& column : from.columns) cells.erase(column);
    cells.insert(row.cells.begin(), row.cells.end());
  }
}

}  // namespace

const char* const WarehouseModel::nodes = R"(
  snapshot: {kind: full, from: rds.item, to: dw.snapshot, partition: "ds=${bizdate}"}
  latest: {kind: full, from: rds.item, to: dw.latest}
  mirror: {kind: mirror, from: rds.item, cursor: optime, to: dw.mirror}
  mirror_daily: {kind: mirror, from: rds.item, cursor: optime, to: dw.mirror_daily, partition: "ds=${bizdate}"}
  log: {kind: incremental, from: rds.item, cursor: optime, first_run: history, to: dw.log, partition: "ds=${bizdate}"}
  log_merge: {kind: merge, from: dw.log, to: dw.log_merge, key: id}
  log_snapshot: {kind: merge, from: dw.log, to: dw.log_snapshot, key: id, partition: "ds=${bizdate}"}
  seed: {kind: full, schedule: once, from: rds.item, to: dw.delta_merge}
  delta: {kind: incremental, from: rds.item, where: "date_format(optime,'%Y%m%d')=${bizdate}", to: dw.delta}
  delta_merge: {kind: merge, from: dw.delta, to: dw.delta_merge, key: id}
  report:
    kind: sql
    connection: dw
    reads: snapshot
    sql: insert overwrite table report partition (ds=${bizdate}) select id, v from snapshot where ds = '${bizdate}'
  announce: {kind: shell, after: report, command: "echo ${bizdate} >> announced"}
)";

std::optional<std::string> WarehouseModel::play(const std::string& node, int day, const ModelTable& source) {
  if (node == "snapshot" || node == "mirror_daily") return copy(node, day, day, source);
  if (node == "latest" || node == "mirror") return copy(node, whole, day, source);
  if (node == "log") return log(day, source);
  if (node == "log_merge") return log_merge(day);
  if (node == "log_snapshot") return log_snapshot(day);
  if (node == "delta") return delta(day, source);
  if (node == "delta_merge") {
    delta_merge(day);
    return std::nullopt;
  }
  if (node == "seed") {
    auto state = copy("delta_merge", whole, day, source);
    if (state == "succeeded") delta_is_newer_than_seed_ = false;
    return state;
  }
  if (node == "report") report(day);
  return "succeeded";
}

int WarehouseModel::newest(const std::string& name) const {
  return tables_.contains(name) ? tables_.at(name).newest : -1;
}

std::string WarehouseModel::copy(const std::string& name, int slice, int day, const ModelTable& source) {
  if (day < newest(name) && tables_[name].slices.contains(slice)) return "kept";
  store(tables_[name], slice, day, source.columns, source.slices.at(whole));
  return "succeeded";
}

std::string WarehouseModel::log(int day, const ModelTable& source) {
  if (history_day_ < 0) history_day_ = day;
  if (day < history_day_) return "kept";
  ModelRows rows = rows_between(source, day == history_day_ ? whole : day, day);
  ModelTable& table = tables_["log"];
  const auto is_dropped = [&](const auto& row) { return !rows.contains(row.first); };
  if (day < table.newest && table.slices.contains(day) && std::ranges::any_of(table.slices[day], is_dropped))
    return "kept";
  store(table, day, day, source.columns, std::move(rows));
  unmerged_logs_.insert(day);
  return "succeeded";
}

bool WarehouseModel::log_has_gap(int first, int last) const {
  for (int day = std::max(first, history_day_); day <= last; ++day) {
    if (!tables_.at("log").slices.contains(day)) return true;
  }
  return false;
}

std::optional<std::string> WarehouseModel::log_merge(int day) {
  if (day < history_day_) return "kept";
  const int through = newest("log_merge");
  if (log_has_gap(through + 1, day)) return "waiting";
  if (day >= through) unmerged_logs_.insert(day);

  const ModelTable& from = tables_["log"];
  const int first = unmerged_logs_.empty() ? through + 1 : *unmerged_logs_.begin();
  for (int replayed = first; replayed <= std::max(day, through); ++replayed) {
    ModelTable& table = tables_["log_merge"];
    fold(table.slices[whole], from, replayed);
    store(table, whole, day, from.columns, table.slices[whole]);
    unmerged_logs_.erase(replayed);
  }
  return "succeeded";
}

std::optional<std::string> WarehouseModel::log_snapshot(int day) {
  if (day < history_day_) return "kept";
  int previous = day - 1;
  const auto has_snapshot = [&](int one) {
    return newest("log_snapshot") >= 0 && tables_["log_snapshot"].slices.contains(one);
  };
  while (previous >= history_day_ && !has_snapshot(previous)) --previous;
  if (log_has_gap(previous + 1, day)) return "waiting";

  ModelRows rows = has_snapshot(previous) ? tables_["log_snapshot"].slices[previous] : ModelRows{};
  for (int folded = previous + 1; folded <= day; ++folded) fold(rows, tables_["log"], folded);
  store(tables_["log_snapshot"], day, day, tables_["log"].columns, std::move(rows));
  return "succeeded";
}

std::string WarehouseModel::delta(int day, const ModelTable& source) {
  const int held = newest("delta");
  if (day < held) return "kept";
  if (held < 0) delta_first_day_ = day;
  if (held >= 0 && day > held && newest("delta_merge") >= held) delta_first_day_ = held + 1;
  store(tables_["delta"], whole, day, source.columns, rows_between(source, delta_first_day_, day));
  delta_is_newer_than_seed_ = true;
  return "succeeded";
}

void WarehouseModel::delta_merge(int day) {
  if (newest("delta") != day) return;
  ModelTable& table = tables_["delta_merge"];
  if (delta_is_newer_than_seed_) fold(table.slices[whole], tables_["delta"], whole);
  store(table, whole, day, tables_["delta"].columns, table.slices[whole]);
}

void WarehouseModel::report(int day) {
  store(tables_["report"], day, day, {"v"}, tables_["snapshot"].slices.at(day));
}

}  // namespace daysync::testing
