#include "nightly.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connectors/mysql/connector.hpp"
#include "connectors/postgres/connector.hpp"
#include "connectors/sqlite/connector.hpp"
#include "core/config/loader.hpp"
#include "core/engine/source.hpp"
#include "core/engine/warehouse.hpp"

namespace daysync::testing {
namespace {

class OneJobHost final : public JobHost {
 public:
  OneJobHost(const Job& job, SqlLog log)
      : now_(job.config.zone.instant_of(job.date + 1, std::chrono::minutes(30))), log_(std::move(log)) {}

  Instant now() override { return now_; }
  Source& source(const Connection& connection, const SessionTime& time) override {
    if (!source_) source_ = connection.connector->open_source(connection.endpoint, time, log_);
    return *source_;
  }
  Warehouse& warehouse(const Connection& connection, const SessionTime& time) override {
    if (!warehouse_) warehouse_ = connection.connector->open_warehouse(connection.endpoint, time, log_);
    return *warehouse_;
  }
  void run_command(const Job& /*job*/, const std::string& command) override { ADD_FAILURE() << command; }
  void log(std::string_view line) override { log_(line); }
  void progress(std::int64_t /*rows*/) override {}
  std::filesystem::path scratch_directory() override { return scratch_.path(); }

 private:
  Instant now_;
  SqlLog log_;
  TempDirectory scratch_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Warehouse> warehouse_;
};

}  // namespace

Nightly::Nightly(Engine source_engine, Engine warehouse_engine)
    : source(source_engine), warehouse(warehouse_engine) {
  // So that a test can write to it during a run.
  if (source_engine == Engine::sqlite) source.execute("pragma journal_mode = wal");
}

void Nightly::configure(const std::string& nodes, const std::string& zone) {
  const auto file = folder_.write(
      "daysync.yaml", fmt::format("timezone: {}\nconnections:\n  src: {}\n  dw: {}\nnodes:\n  {}\n", zone,
                                  source.url(), warehouse.url(), nodes));
  LoadedConfig loaded =
      load_config(file, std::array{&mysql_connector(), &postgres_connector(), &sqlite_connector()});
  if (!loaded.config) throw std::runtime_error(loaded.problems.front().text());
  config_ = std::move(loaded.config);
}

Job Nightly::job(const std::string& node, int day) {
  const Config& config = config_.value();
  ++runs_;
  return {.config = config,
          .node = config.nodes[config.index_of(node)],
          .date = BizDate(std::chrono::sys_days(std::chrono::year(2016) / 11 / day)),
          .token = std::to_string(runs_),
          .run = runs_};
}

Outcome Nightly::run(const std::string& node, int day, bool forced) {
  Job one = job(node, day);
  one.forced = forced;
  return run(one);
}

Outcome Nightly::repair(int day) {
  Job one = job("m", day);
  one.repair = true;
  return run(one);
}

Outcome Nightly::run(const Job& job) {
  log_.clear();
  OneJobHost host(job, [this](std::string_view line) {
    {
      const std::scoped_lock lock(log_mutex_);
      log_.emplace_back(line);
    }
    if (on_log) on_log(line);
  });
  return run_job(job, host);
}

std::string Nightly::mirror(int day, bool forced) {
  const Outcome outcome = run("m", day, forced);
  if (outcome.kind != Outcome::Kind::succeeded) return outcome.reason;
  const auto& counts = outcome.receipts.at(0).counts;
  return fmt::format("+{} ~{} -{}", counts.at("inserted"), counts.at("updated"), counts.at("deleted"));
}

VerifyReport Nightly::verify(const std::string& node, int day) {
  const Job one = job(node, day);
  OneJobHost host(one, [](std::string_view /*line*/) {});
  return verify_job(one, host);
}

bool Nightly::logged(std::string_view text) const {
  return std::ranges::any_of(log_, [&](const std::string& line) { return line.contains(text); });
}

}  // namespace daysync::testing
