#include "daemon/worker/report.hpp"

#include <array>

#include "daemon/history/stored_values.hpp"
#include "daemon/json.hpp"

namespace daysync {
namespace {

Json encode_receipts(const std::vector<Receipt>& receipts) {
  Json list = Json::array();
  for (const Receipt& receipt : receipts) list.push_back(to_json_text(receipt));
  return list;
}

void decode_receipts(const Json& list, std::vector<Receipt>& receipts) {
  for (const Json& text : list) receipts.push_back(receipt_from_json_text(text.get<std::string>()));
}

std::optional<std::int64_t> decode_rows(const Json& rows) {
  if (rows.is_null()) return std::nullopt;
  return rows.get<std::int64_t>();
}

Outcome decode_outcome(const Json& json) {
  Outcome outcome{.kind = json.at("kind").get<Outcome::Kind>(),
                  .reason = json.at("reason"),
                  .hint = json.at("hint"),
                  .retryable = json.at("retryable"),
                  .in_doubt = json.at("in_doubt"),
                  .rows = decode_rows(json.at("rows")),
                  .cause = json.at("cause"),
                  .retry_after = std::chrono::seconds(json.at("retry_after").get<std::int64_t>())};
  decode_receipts(json.at("receipts"), outcome.receipts);
  return outcome;
}

Json encode_precedents(const Precedents& precedents) {
  Json json{{"marked_done", Json::array()}, {"first_loads", Json::array()}};
  for (const BizDate date : precedents.marked_done) json["marked_done"].push_back(stored(date));
  if (precedents.first_off_day) json["first_off_day"] = stored(*precedents.first_off_day);
  for (const auto& [node, date] : precedents.first_loads)
    json["first_loads"].push_back(Json::array({node, stored(date)}));
  return json;
}

Precedents decode_precedents(const Json& json) {
  Precedents precedents;
  for (const Json& date : json.at("marked_done")) precedents.marked_done.push_back(stored_date(date));
  if (json.contains("first_off_day")) precedents.first_off_day = stored_date(json.at("first_off_day"));
  for (const Json& load : json.at("first_loads"))
    precedents.first_loads.emplace_back(load.at(0).get<std::string>(), stored_date(load.at(1)));
  return precedents;
}

}  // namespace

std::string_view to_string(Outcome::Kind kind) {
  constexpr std::array names{"succeeded", "kept", "passed", "blocked", "failed", "cancelled", "interrupted"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string encode(const Report& report) {
  Json json{
      {"rows", or_null(report.rows)}, {"receipts", encode_receipts(report.receipts)}, {"idle", report.idle}};
  if (const auto& outcome = report.outcome) {
    json["outcome"] = {{"kind", outcome->kind},
                       {"reason", outcome->reason},
                       {"hint", outcome->hint},
                       {"retryable", outcome->retryable},
                       {"in_doubt", outcome->in_doubt},
                       {"cause", outcome->cause},
                       {"retry_after", outcome->retry_after.count()},
                       {"rows", or_null(outcome->rows)},
                       {"receipts", encode_receipts(outcome->receipts)}};
  }
  return json_line(json);
}

Report take_reports(std::string& buffer) {
  Report report;
  take_json_lines(buffer, [&](const Json& json) {
    if (const auto rows = decode_rows(json.at("rows"))) report.rows = rows;
    decode_receipts(json.at("receipts"), report.receipts);
    if (json.contains("outcome")) report.outcome = decode_outcome(json.at("outcome"));
    report.idle = json.at("idle");
  });
  return report;
}

std::string encode(const Job& job) {
  return json_line({{"node", job.config.index_of(job.node.name)},
                    {"date", stored(job.date)},
                    {"token", job.token},
                    {"run", job.run},
                    {"forced", job.forced},
                    {"repair", job.repair},
                    {"provisional", job.provisional},
                    {"precedents", encode_precedents(job.precedents)}});
}

Job decode_job(std::string_view line, const Config& config) {
  const Json json = Json::parse(line);
  return {.config = config,
          .node = config.nodes.at(json.at("node")),
          .date = stored_date(json.at("date")),
          .token = json.at("token"),
          .run = json.at("run"),
          .forced = json.at("forced"),
          .repair = json.at("repair"),
          .provisional = json.at("provisional"),
          .precedents = decode_precedents(json.at("precedents"))};
}

}  // namespace daysync
