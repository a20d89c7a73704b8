#include "stage.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/engine/receipt.hpp"
#include "core/error.hpp"
#include "notice.hpp"
#include "tests/support/eventually.hpp"

namespace daysync::testing {
namespace {

constexpr std::chrono::hours ample_timeout(1);

const Site& cleared(Site& warehouse) {
  warehouse.clear();
  return warehouse;
}

}  // namespace

Stage::Stage(const Recipe& recipe, const Site& source, Site& warehouse, std::uint64_t seed)
    : recipe_(recipe),
      source_(source),
      warehouse_(cleared(warehouse)),
      client_(warehouse.connect()),
      model_(recipe, seed),
      readers_(warehouse, recipe),
      project_(DAYSYNC_BINARY) {
  if (!recipe.setup.empty()) query(recipe.setup);
  if (SmallDisk::allowed()) state_disk_.emplace(state_folder());
  configure(ample_timeout);
  start_daemon();
}

TextRows Stage::query(const std::string& sql) const {
  TextRows rows;
  const bool answered = eventually([&] {
    try {
      rows = client_->query(sql);
    } catch (const Error& error) {
      if (error.retryable()) return false;
      if (error.code() != ErrorCode::schema) throw;
    }
    return true;
  });
  if (!answered) throw Error(ErrorCode::internal, "the warehouse does not answer");
  return rows;
}

void Stage::begin(const Act& act) {
  act_ = &act;
  const std::string changes = model_.advance(act, source_.traits());
  if (recipe_.effect != Recipe::Effect::command) source_.database().execute(changes);
  if (!recipe_.feeder.empty()) output_of(project_.command({"rerun", "--only", "--date", act.date, "feed"}));
  if (recipe_.expires) age_receipts();
  earlier_publishes_ = all_publishes();
  readers_.start(model_, act);
}

void Stage::set_timeout(std::chrono::milliseconds timeout) {
  configure(timeout);
  output_of(project_.command({"reload"}));
  hurried_ = timeout != ample_timeout;
}

Command Stage::order() const {
  return project_.command({act_->rerun ? "rerun" : "run", "--date", act_->date, "n"});
}

int Stage::publishes() const {
  return all_publishes() - earlier_publishes_;
}

void Stage::note_expiries() {
  if (!recipe_.expires) return;
  for (const TextRow& row : query("select bizdate from _daysync_receipts where token = ''"))
    model_.expire(row[0].value());
}

ProcessResult Stage::recover() {
  if (hurried_) set_timeout(ample_timeout);
  if (!daemon_->running()) start_daemon();
  return project_.daysync({"run", "--date", act_->date, "n"});
}

void Stage::configure(std::chrono::milliseconds timeout) const {
  std::string yaml = fmt::format(
      "timezone: UTC\nstate_dir: state\nconnections:\n  src: {}\n  dw: {}\nnodes:\n  n: {{{}, timeout: "
      "{}ms}}\n",
      source_.database().url(), warehouse_.database().url(), recipe_.node, timeout.count());
  if (!recipe_.feeder.empty()) yaml += fmt::format("  feed: {{{}}}\n", recipe_.feeder);
  project_.configure(yaml);
}

void Stage::start_daemon() {
  const char* asan = std::getenv("ASAN_OPTIONS");
  daemon_ = &project_.start_daemon(
      {"--no-schedule"}, {{"LD_PRELOAD", DAYSYNC_TRIPWIRE},
                          {tripwire_variable, tripwire_socket()},
                          {"ASAN_OPTIONS", fmt::format("verify_asan_link_order=0:{}", asan ? asan : "")}});
}

int Stage::all_publishes() const {
  return static_cast<int>(query("select id from _daysync_receipts where node = 'n' and token <> ''").size());
}

// As if all had been written long ago.
void Stage::age_receipts() const {
  for (const TextRow& row : query("select id, receipt from _daysync_receipts")) {
    Receipt receipt = receipt_from_json_text(row[1].value());
    receipt.published_at -= std::chrono::days(2);
    query(fmt::format("update _daysync_receipts set receipt = '{}' where id = {}", to_json_text(receipt),
                      row[0].value()));
  }
}

}  // namespace daysync::testing
