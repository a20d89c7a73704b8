#include "daemon/history/alert_table.hpp"

#include "daemon/history/stored_values.hpp"
#include "daemon/json.hpp"

namespace daysync {
namespace {

Json encode_keys(const std::set<InstanceKey>& keys) {
  Json list = Json::array();
  for (const InstanceKey& key : keys) list.push_back(Json::array({key.node, stored(key.date)}));
  return list;
}

std::set<InstanceKey> decode_keys(const Json& list) {
  std::set<InstanceKey> keys;
  for (const Json& key : list) keys.insert({key.at(0), stored_date(key.at(1))});
  return keys;
}

}  // namespace

AlertMemory AlertTable::memory() const {
  AlertMemory memory;
  for (auto row = database_.prepare("SELECT * FROM alert_memory"); row.step();) {
    FieldReader fields(row);
    memory.last_id = fields.number();
    memory.deadlines_checked_at = fields.optional(&FieldReader::instant);
  }
  for (auto row = database_.prepare("SELECT * FROM incidents ORDER BY id"); row.step();) {
    FieldReader fields(row);
    memory.incidents.push_back({.id = fields.number(),
                                .key = fields.text(),
                                .title = fields.text(),
                                .struck = decode_keys(Json::parse(fields.text())),
                                .held = decode_keys(Json::parse(fields.text())),
                                .last_struck_at = fields.instant(),
                                .mended = fields.flag()});
  }
  return memory;
}

void AlertTable::remember(const AlertMemory& memory) {
  database_.execute("DELETE FROM alert_memory; DELETE FROM incidents");
  sqlite::Statement totals = database_.prepare("INSERT INTO alert_memory VALUES (?, ?)");
  FieldWriter(totals).number(memory.last_id).number(memory.deadlines_checked_at).run();
  sqlite::Statement insert = database_.prepare("INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const Incident& incident : memory.incidents) {
    FieldWriter fields(insert);
    fields.number(incident.id).text(incident.key).text(incident.title);
    fields.text(json_line(encode_keys(incident.struck))).text(json_line(encode_keys(incident.held)));
    fields.number(incident.last_struck_at).flag(incident.mended).run();
  }
}

void AlertTable::enqueue(const std::string& channel, const std::string& document, Instant now) {
  database_.prepare("INSERT INTO alert_queue VALUES (NULL, ?, ?, ?, 0, '', '')")
      .with(channel, document, stored(now))
      .run();
}

std::vector<QueuedAlert> AlertTable::heads() const {
  std::vector<QueuedAlert> alerts;
  sqlite::Statement row = database_.prepare(
      "SELECT alert_queue.*, waiting - 1 FROM alert_queue "
      "JOIN (SELECT min(id) AS id, count(*) AS waiting FROM alert_queue GROUP BY channel) USING (id)");
  while (row.step()) {
    FieldReader fields(row);
    alerts.push_back({.id = fields.number(),
                      .channel = fields.text(),
                      .document = fields.text(),
                      .queued_at = fields.instant(),
                      .failures = fields.count(),
                      .error = fields.text(),
                      .hint = fields.text(),
                      .behind = fields.number()});
  }
  return alerts;
}

void AlertTable::note_failure(std::int64_t id, const std::string& error, const std::string& hint) {
  database_.prepare("UPDATE alert_queue SET failures = failures + 1, error = ?, hint = ? WHERE id = ?")
      .with(error, hint, id)
      .run();
}

void AlertTable::remove(std::int64_t id) {
  database_.prepare("DELETE FROM alert_queue WHERE id = ?").with(id).run();
}

void AlertTable::remove_channel(const std::string& channel) {
  database_.prepare("DELETE FROM alert_queue WHERE channel = ?").with(channel).run();
}

}  // namespace daysync
