#include "daemon/history/instance_table.hpp"

#include <fmt/format.h>

#include <random>
#include <sstream>

#include "daemon/history/stored_values.hpp"

namespace daysync {
namespace {

Instance read_instance(const sqlite::Statement& row) {
  FieldReader fields(row);
  return {.key = {.node = fields.text(), .date = fields.date()},
          .state = fields.word(parse_state),
          .reason = fields.text(),
          .hint = fields.text(),
          .rows = fields.optional(&FieldReader::number),
          .changed_at = fields.instant(),
          .provisional = fields.flag(),
          .late = fields.flag(),
          .marked_done = fields.flag(),
          .ever_done = fields.flag(),
          .scheduled = fields.flag(),
          .named = fields.flag(),
          .forced = fields.flag(),
          .repair = fields.flag(),
          .again = fields.flag(),
          .retries = fields.count(),
          .failures = fields.count(),
          .retry_at = fields.optional(&FieldReader::instant),
          .token = fields.text(),
          .unmet_since = fields.optional(&FieldReader::instant),
          .cause = fields.text(),
          .seen = fields.flag()};
}

std::vector<Instance> read_instances(sqlite::Statement& query) {
  std::vector<Instance> instances;
  while (query.step()) instances.push_back(read_instance(query));
  return instances;
}

std::optional<Instance> read_only_instance(sqlite::Statement& query) {
  std::vector<Instance> instances = read_instances(query);
  if (instances.empty()) return std::nullopt;
  return std::move(instances.front());
}

std::vector<sqlite::Statement> for_each_filter(const sqlite::Database& database, std::string_view rest) {
  std::vector<sqlite::Statement> statements;
  for (const char* filter : {"1", "ever_done", "marked_done"}) {
    statements.push_back(
        database.prepare(fmt::format("SELECT * FROM instances WHERE {} AND {}", filter, rest)));
  }
  return statements;
}

std::string gaps_text(const std::vector<DateRange>& gaps) {
  std::string text;
  for (const auto& [first, last] : gaps) text += fmt::format("{} {}\n", stored(first), stored(last));
  return text;
}

std::vector<DateRange> gaps_from_text(const std::string& text) {
  std::vector<DateRange> gaps;
  std::istringstream numbers(text);
  for (std::int64_t first = 0, last = 0; numbers >> first >> last;) {
    gaps.push_back({.first = stored_date(first), .last = stored_date(last)});
  }
  return gaps;
}

}  // namespace

InstanceTable::InstanceTable(const sqlite::Database& database)
    : find_(database.prepare("SELECT * FROM instances WHERE node = ? AND day = ?")),
      last_before_(for_each_filter(database, "node = ? AND day < ? ORDER BY day DESC LIMIT 1")),
      between_(for_each_filter(database, "node = ? AND day BETWEEN ? AND ? ORDER BY day")),
      open_(database.prepare("SELECT * FROM instances INDEXED BY open_instances "
                             "WHERE state IN ('waiting', 'held', 'running') ORDER BY day, node")),
      failed_(database.prepare(
          "SELECT * FROM instances INDEXED BY failed_instances WHERE state = 'failed' ORDER BY day, node")),
      states_(database.prepare("SELECT node, state FROM instances WHERE day = ?")),
      cells_(database.prepare(
          "SELECT node, day, state, row_count FROM instances WHERE day BETWEEN ? AND ? ORDER BY day")),
      latest_date_(database.prepare("SELECT max(day) FROM instances WHERE day <= ?")),
      put_(database.prepare("REPLACE INTO instances VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)")),
      erase_(database.prepare("DELETE FROM instances WHERE node = ? AND day = ?")),
      memories_(database.prepare("SELECT * FROM nodes")),
      put_memory_(database.prepare("REPLACE INTO nodes VALUES (?,?,?,?,?,?)")) {}

std::optional<Instance> InstanceTable::find(const InstanceKey& key) {
  return read_only_instance(find_.with(key.node, stored(key.date)));
}

std::optional<Instance> InstanceTable::last_before(const std::string& node, BizDate date, Filter filter) {
  return read_only_instance(last_before_.at(static_cast<std::size_t>(filter)).with(node, stored(date)));
}

std::vector<Instance> InstanceTable::between(const std::string& node, DateRange dates, Filter filter) {
  return read_instances(
      between_.at(static_cast<std::size_t>(filter)).with(node, stored(dates.first), stored(dates.last)));
}

std::vector<Instance> InstanceTable::open_instances() {
  return read_instances(open_.with());
}

std::vector<Instance> InstanceTable::failed_instances() {
  return read_instances(failed_.with());
}

std::unordered_map<std::string, State> InstanceTable::states_on(BizDate date) {
  std::unordered_map<std::string, State> states;
  for (states_.with(stored(date)); states_.step();) {
    FieldReader fields(states_);
    State& state = states[fields.text()];
    state = fields.word(parse_state);
  }
  return states;
}

void InstanceTable::visit(DateRange dates, const std::function<void(const Cell&)>& take) {
  for (cells_.with(stored(dates.first), stored(dates.last)); cells_.step();) {
    FieldReader fields(cells_);
    const std::string node = fields.text();
    take({.node = node,
          .date = fields.date(),
          .state = fields.word(parse_state),
          .rows = fields.optional(&FieldReader::number)});
  }
}

std::optional<BizDate> InstanceTable::latest_date(BizDate date) {
  std::optional<BizDate> latest;
  for (latest_date_.with(stored(date)); latest_date_.step();) {
    latest = FieldReader(latest_date_).optional(&FieldReader::date);
  }
  return latest;
}

void InstanceTable::put(const Instance& instance) {
  FieldWriter fields(put_);
  fields.text(instance.key.node).number(instance.key.date).text(to_string(instance.state));
  fields.text(instance.reason).text(instance.hint).number(instance.rows).number(instance.changed_at);
  fields.flag(instance.provisional).flag(instance.late).flag(instance.marked_done).flag(instance.ever_done);
  fields.flag(instance.scheduled).flag(instance.named).flag(instance.forced);
  fields.flag(instance.repair).flag(instance.again);
  fields.number(instance.retries).number(instance.failures).number(instance.retry_at).text(instance.token);
  fields.number(instance.unmet_since).text(instance.cause).flag(instance.seen).run();
}

void InstanceTable::erase(const InstanceKey& key) {
  erase_.with(key.node, stored(key.date)).run();
}

std::map<std::string, NodeMemory> InstanceTable::node_memories() {
  std::map<std::string, NodeMemory> memories;
  for (memories_.with(); memories_.step();) {
    FieldReader fields(memories_);
    NodeMemory& memory = memories[fields.text()];
    memory = {.commanded = parse_recurrence(fields.text()),
              .in_file = fields.word(parse_recurrence),
              .scheduled_through = fields.optional(&FieldReader::date),
              .start = fields.optional(&FieldReader::date),
              .gaps = gaps_from_text(fields.text())};
  }
  return memories;
}

void InstanceTable::put(const std::string& node, const NodeMemory& memory) {
  FieldWriter fields(put_memory_);
  fields.text(node)
      .text(memory.commanded ? to_string(*memory.commanded) : "")
      .text(to_string(memory.in_file));
  fields.number(memory.scheduled_through).number(memory.start).text(gaps_text(memory.gaps));
  fields.run();
}

std::string InstanceTable::new_token() {
  static std::random_device random("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace daysync
