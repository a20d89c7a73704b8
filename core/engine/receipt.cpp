#include "core/engine/receipt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/error.hpp"

namespace daysync {
namespace {

constexpr int receipt_format = 1;
constexpr std::array<std::string_view, 4> action_names{"copied", "merged", "computed", "expired"};
constexpr const char* time_format = "%Y-%m-%dT%H:%M:%E6SZ";

constexpr std::array<std::pair<const char*, bool Receipt::*>, 5> receipt_flags{{
    {"history", &Receipt::history},
    {"provisional", &Receipt::provisional},
    {"late", &Receipt::late},
    {"forced", &Receipt::forced},
    {"whole_source", &Receipt::whole_source},
}};

[[noreturn]] void throw_damaged(std::string_view cause) {
  throw Error(ErrorCode::conflict, fmt::format("a receipt in the ledger is damaged: {}", cause),
              "restore or delete the row that was edited");
}

Instant instant_field(const nlohmann::json& json, const char* name) {
  Instant instant;
  if (!cctz::parse(time_format, json.at(name).get<std::string>(), cctz::utc_time_zone(), &instant)) {
    throw_damaged(fmt::format("{} is not a time", name));
  }
  return instant;
}

BizDate date_field(const nlohmann::json& json, const char* name) {
  const auto date = BizDate::parse(json.at(name).get<std::string>());
  if (!date) throw_damaged(fmt::format("{} is not a date", name));
  return *date;
}

Receipt read_receipt(const nlohmann::json& json) {
  if (json.at("format").get<int>() > receipt_format) {
    throw Error(ErrorCode::conflict, "the ledger holds a receipt written by a newer daysync",
                "upgrade daysync");
  }
  const auto* action = std::ranges::find(action_names, json.at("action").get<std::string>());
  if (action == action_names.end()) throw_damaged("its action is unknown");
  Receipt receipt{.id = json.value("id", std::int64_t{0}),
                  .action = static_cast<Receipt::Action>(action - action_names.begin()),
                  .node = json.at("node"),
                  .date = date_field(json, "bizdate"),
                  .slice = {.table = {json.at("schema"), json.at("table")}},
                  .token = json.at("token"),
                  .run = json.at("run"),
                  .read_at = instant_field(json, "read_at"),
                  .published_at = instant_field(json, "published_at"),
                  .sql = json.value("sql", ""),
                  .job_hash = json.at("job_hash"),
                  .rows = json.at("rows"),
                  .counts = json.at("counts"),
                  .first_date = date_field(json, "first_date"),
                  .source = json.value("source", ""),
                  .inputs = json.value("inputs", std::vector<std::int64_t>{}),
                  .columns_hash = json.value("columns_hash", ""),
                  .values_hash = json.value("values_hash", "")};
  for (const auto& pair : json.at("partition")) receipt.slice.partition.push_back({pair.at(0), pair.at(1)});
  for (const auto& [name, flag] : receipt_flags) receipt.*flag = json.value(name, false);
  if (json.contains("created_after")) receipt.created_after = json.at("created_after").get<std::int64_t>();
  return receipt;
}

}  // namespace

std::string to_json_text(const Receipt& receipt) {
  nlohmann::json json{
      {"format", receipt_format},
      {"action", action_names.at(static_cast<std::size_t>(receipt.action))},
      {"node", receipt.node},
      {"bizdate", receipt.date.compact()},
      {"schema", receipt.slice.table.schema},
      {"table", receipt.slice.table.name},
      {"partition", nlohmann::json::array()},
      {"token", receipt.token},
      {"run", receipt.run},
      {"read_at", cctz::format(time_format, receipt.read_at, cctz::utc_time_zone())},
      {"published_at", cctz::format(time_format, receipt.published_at, cctz::utc_time_zone())},
      {"job_hash", receipt.job_hash},
      {"rows", receipt.rows},
      {"counts", receipt.counts},
      {"first_date", receipt.first_date.compact()}};
  for (const auto& [column, value] : receipt.slice.partition) {
    json["partition"].push_back(nlohmann::json::array({column, value}));
  }
  for (const auto& [name, flag] : receipt_flags) {
    if (receipt.*flag) json[name] = true;
  }
  if (receipt.id != 0) json["id"] = receipt.id;
  if (!receipt.sql.empty()) json["sql"] = receipt.sql;
  if (!receipt.source.empty()) json["source"] = receipt.source;
  if (!receipt.inputs.empty()) json["inputs"] = receipt.inputs;
  if (receipt.created_after) json["created_after"] = *receipt.created_after;
  if (!receipt.columns_hash.empty()) json["columns_hash"] = receipt.columns_hash;
  if (!receipt.values_hash.empty()) json["values_hash"] = receipt.values_hash;
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Receipt receipt_from_json_text(std::string_view text) {
  try {
    return read_receipt(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception& error) {
    throw_damaged(error.what());
  }
}

}  // namespace daysync
