#include "daemon/history/run_table.hpp"

#include <fmt/format.h>

#include "daemon/history/stored_values.hpp"
#include "daemon/worker/report.hpp"

namespace daysync {
namespace {

constexpr const char* insert_run = R"(
INSERT INTO runs VALUES (
  coalesce(nullif(?, 0), (SELECT max(greatest_removed, coalesce((SELECT max(id) FROM runs), 0)) + 1 FROM pruning)),
  ?,?,?,?,?,?,?,?,?,?,?,?))";

// The next runs that started before ?1, and whether each may go.
constexpr const char* select_old_runs = R"(
SELECT id, started_at, ended_at < ?1
  AND EXISTS (SELECT 1 FROM runs AS later WHERE later.node = old.node AND (later.started_at, later.id) > (old.started_at, old.id))
  AND NOT EXISTS (SELECT 1 FROM instances WHERE (day, node, token) = (old.day, old.node, old.token)
                  AND state IN ('waiting', 'held', 'running', 'failed'))
FROM runs AS old INDEXED BY runs_by_time
WHERE (started_at, id) > ((SELECT reached_time FROM pruning), (SELECT reached_id FROM pruning)) AND started_at < ?1
ORDER BY started_at, id LIMIT ?2)";

std::vector<Run> read_runs(sqlite::Statement& query) {
  std::vector<Run> runs;
  while (query.step()) {
    FieldReader fields(query);
    runs.push_back({.id = fields.number(),
                    .key = {.node = fields.text(), .date = fields.date()},
                    .token = fields.text(),
                    .try_number = fields.count(),
                    .trigger = fields.text(),
                    .started_at = fields.instant(),
                    .ended_at = fields.optional(&FieldReader::instant),
                    .state = fields.text(),
                    .reason = fields.text(),
                    .rows = fields.optional(&FieldReader::number),
                    .job_hash = fields.text()});
  }
  return runs;
}

std::optional<Run> read_first_run(sqlite::Statement& query) {
  std::vector<Run> runs = read_runs(query);
  if (runs.empty()) return std::nullopt;
  return std::move(runs.front());
}

}  // namespace

RunTable::RunTable(const sqlite::Database& database)
    : database_(database),
      insert_(database.prepare(insert_run)),
      end_(database.prepare(
          "UPDATE runs SET ended_at = ?, state = ?, reason = ?, row_count = ? WHERE id = ?")),
      tries_(database.prepare("SELECT count(*) FROM runs WHERE token = ?")),
      find_(database.prepare("SELECT * FROM runs WHERE id = ?")),
      author_(
          database.prepare("SELECT * FROM runs WHERE token = ? AND coalesce(number_in_receipts, id) = ?")),
      attach_(database.prepare("INSERT OR IGNORE INTO receipts VALUES (?,?,?,?)")),
      receipts_(database.prepare("SELECT receipt FROM receipts WHERE run = ? ORDER BY rowid")) {}

Run RunTable::begin(const Instance& instance, const std::string& job_hash, Instant now) {
  return insert({.key = instance.key,
                 .token = instance.token,
                 .trigger = instance.scheduled ? "schedule" : "command",
                 .started_at = now,
                 .state = "running",
                 .job_hash = job_hash},
                std::nullopt);
}

void RunTable::end(std::int64_t id, const Outcome& outcome, Instant now) {
  FieldWriter fields(end_);
  fields.number(now).text(to_string(outcome.kind)).text(outcome.reason).number(outcome.rows).number(id).run();
  for (const Receipt& receipt : outcome.receipts) {
    const std::optional<Run> author = author_of(receipt);
    attach(author ? author->id : id, receipt);
    if (author) correct(*author, receipt);
  }
}

void RunTable::restore(const Receipt& receipt) {
  std::optional<Run> run = author_of(receipt);
  if (!run) {
    run = insert({.id = never_used(receipt.run) ? receipt.run : 0,
                  .key = {.node = receipt.node, .date = receipt.date},
                  .token = receipt.token,
                  .trigger = "receipt",
                  .started_at = receipt.read_at,
                  .ended_at = receipt.published_at,
                  .state = std::string(to_string(Outcome::Kind::succeeded)),
                  .reason = "rebuilt from its receipt",
                  .rows = receipt.rows,
                  .job_hash = receipt.job_hash},
                 receipt.run);
  }
  attach(run->id, receipt);
  correct(*run, receipt);
}

PruningStep RunTable::prune(Instant before, std::int64_t limit) {
  PruningStep step;
  std::int64_t seen = 0;
  std::int64_t last_id = 0;
  Instant last_time;
  sqlite::Statement old_runs = database_.prepare(select_old_runs);
  for (old_runs.with(stored(before), limit); old_runs.step(); ++seen) {
    FieldReader fields(old_runs);
    last_id = fields.number();
    last_time = fields.instant();
    if (fields.flag()) step.removed.push_back(last_id);
  }
  for (const char* removal : {"DELETE FROM receipts WHERE run = ?", "DELETE FROM runs WHERE id = ?",
                              "UPDATE pruning SET greatest_removed = max(greatest_removed, ?)"}) {
    sqlite::Statement statement = database_.prepare(removal);
    for (const std::int64_t id : step.removed) statement.with(id).run();
  }
  step.more = seen == limit;
  database_.prepare("UPDATE pruning SET reached_time = ?1, reached_id = ?2 WHERE reached_id <> ?2")
      .with(step.more ? stored(last_time) : 0, step.more ? last_id : 0)
      .run();
  return step;
}

std::optional<Run> RunTable::find(std::int64_t id) {
  return read_first_run(find_.with(id));
}

std::vector<Run> RunTable::running() {
  sqlite::Statement query = database_.prepare("SELECT * FROM runs WHERE state = 'running'");
  return read_runs(query);
}

std::vector<Run> RunTable::latest(const RunFilter& filter) {
  // A rebuilt run may have a greater number than the runs that came after it.
  sqlite::Statement query = database_.prepare(
      fmt::format("SELECT * FROM runs WHERE {} AND {} ORDER BY started_at DESC, id DESC LIMIT ?3",
                  filter.node ? "node = ?1" : "1", filter.date ? "day = ?2" : "1"));
  FieldWriter(query).text(filter.node.value_or("")).number(filter.date).number(filter.limit);
  return read_runs(query);
}

std::vector<std::string> RunTable::receipts_of(std::int64_t id) {
  std::vector<std::string> receipts;
  for (receipts_.with(id); receipts_.step();) receipts.emplace_back(receipts_.text(0));
  return receipts;
}

Run RunTable::insert(Run run, std::optional<std::int64_t> number_in_receipts) {
  for (tries_.with(run.token); tries_.step();) run.try_number = FieldReader(tries_).count() + 1;
  FieldWriter fields(insert_);
  fields.number(run.id).text(run.key.node).number(run.key.date).text(run.token).number(run.try_number);
  fields.text(run.trigger).number(run.started_at).number(run.ended_at).text(run.state).text(run.reason);
  fields.number(run.rows).text(run.job_hash).number(number_in_receipts).run();
  run.id = database_.last_insert_id();
  return run;
}

bool RunTable::never_used(std::int64_t id) {
  return !find(id) && database_.prepare("SELECT 1 FROM pruning WHERE greatest_removed < ?").with(id).step();
}

void RunTable::attach(std::int64_t id, const Receipt& receipt) {
  FieldWriter fields(attach_);
  fields.number(id).number(static_cast<int>(receipt.action)).text(receipt.slice.text());
  fields.text(to_json_text(receipt)).run();
}

std::optional<Run> RunTable::author_of(const Receipt& receipt) {
  return read_first_run(author_.with(receipt.token, receipt.run));
}

void RunTable::correct(const Run& run, const Receipt& receipt) {
  const std::string_view succeeded = to_string(Outcome::Kind::succeeded);
  if (!run.ended_at || run.state == succeeded || receipt.action == Receipt::Action::expired) return;
  FieldWriter fields(end_);
  fields.number(run.ended_at).text(succeeded).text("its receipt was found later; at the time: " + run.reason);
  fields.number(receipt.rows).number(run.id).run();
}

}  // namespace daysync
