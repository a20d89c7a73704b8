#include "rig.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "core/config/blueprint.hpp"
#include "core/config/loader.hpp"
#include "core/engine/source.hpp"
#include "core/engine/warehouse.hpp"
#include "core/error.hpp"
#include "tests/support/files.hpp"

namespace daysync::testing {
namespace {

// NOLINTBEGIN(performance-unnecessary-value-param): Connector dictates the signature
template <typename Role>
std::unique_ptr<Role> never_opened(const Endpoint&, const SessionTime&, SqlLog) {
  throw std::logic_error("the scheduler opened a connection");
}
// NOLINTEND(performance-unnecessary-value-param)

std::shared_ptr<const Config> config_of(const Scene& scene) {
  static const Connector server{.name = "server",
                                .schemes = {"server"},
                                .open_source = never_opened<Source>,
                                .open_warehouse = never_opened<Warehouse>};
  static const Connector file{.name = "file",
                              .schemes = {"file"},
                              .address = Connector::Address::file,
                              .single_writer = true,
                              .open_source = never_opened<Source>,
                              .open_warehouse = never_opened<Warehouse>};
  std::string yaml = fmt::format(R"(timezone: {}
workers: {}
connections:
  src: server://me@127.0.0.1/src
  dw: server://me@127.0.0.1/dw
  scarce: {{url: "server://me@127.0.0.1/scarce", max_runs: 1}}
  lite: file:lite.db
nodes:
  )",
                                 scene.zone, scene.workers);
  bool in_indent = true;
  for (const char c : scene.nodes) {
    if (in_indent && c == ' ') continue;
    in_indent = c == '\n';
    yaml += in_indent ? std::string_view("\n  ") : std::string_view(&c, 1);
  }
  static const TempDirectory directory;
  auto loaded = load_config(directory.write("daysync.yaml", yaml), std::array{&server, &file});
  if (!loaded.config) throw std::invalid_argument(loaded.problems.at(0).text() + "\n" + yaml);
  return std::make_shared<const Config>(std::move(*loaded.config));
}

void append(std::string& list, const std::string& more, std::string_view separator = ", ") {
  if (!list.empty() && !more.empty()) list += separator;
  list += more;
}

}  // namespace

BizDate day(std::string_view text) {
  return BizDate::parse(text).value();
}

InstanceKey key(std::string_view text) {
  const auto blank = text.find(' ');
  return {std::string(text.substr(0, blank)), day(text.substr(blank + 1))};
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::usage);
    std::string text = error.what();
    append(text, error.hint(), " | ");
    return text;
  }
  return "nothing was refused";
}

Outcome success() {
  return {.kind = Outcome::Kind::succeeded, .reason = "wrote 7 rows", .rows = 7};
}

Outcome failure() {
  return {.kind = Outcome::Kind::failed, .reason = "no such column"};
}

Outcome passing_fault() {
  return {.kind = Outcome::Kind::failed, .reason = "connection lost", .retryable = true};
}

std::function<Outcome(const Instance&)> ending(std::vector<std::string> instances, Outcome outcome) {
  return [instances = std::move(instances), outcome = std::move(outcome)](const Instance& instance) {
    return std::ranges::count(instances, instance.key.text()) > 0 ? outcome : success();
  };
}

Rig::Rig(Scene scene) : config(config_of(scene)), now(instant(scene.now)), scene_(std::move(scene)) {
  restart();
}

std::string Rig::start() {
  std::string started;
  for (const Start& next : scheduler->advance(now)) {
    const InstanceKey& instance = next.instance.key;
    EXPECT_EQ(store.instances.at(instance).state, State::running) << instance.text();
    on_start(next);
    EXPECT_TRUE(running.emplace(instance, next).second) << instance.text() << " runs twice at once";
    append(started, instance.text());
  }
  return started;
}

std::string Rig::finish(const InstanceKey& instance, const Outcome& outcome) {
  const auto run = running.extract(instance);
  if (run.empty()) throw std::logic_error(instance.text() + " is not running");
  scheduler->finish(run.key(), outcome, now);
  return start();
}

std::string Rig::drain() {
  std::string started = start();
  for (int runs = 0; !running.empty(); ++runs) {
    if (runs > 100'000) throw std::logic_error("runs never stop starting: " + running.begin()->first.text());
    const Instance earliest = std::ranges::min_element(running, {}, [](const auto& run) {
                                return run.first.date;
                              })->second.instance;
    append(started, finish(earliest.key, runner(earliest)));
  }
  return started;
}

std::string Rig::run_until(std::string_view wall_clock) {
  return run_until(instant(wall_clock));
}

std::string Rig::run_until(Instant limit) {
  std::string started = drain();
  for (auto wakeup = scheduler->next_wakeup(); wakeup && *wakeup <= limit;
       wakeup = scheduler->next_wakeup()) {
    if (*wakeup <= now) throw std::logic_error("the next wakeup is not in the future");
    now = *wakeup;
    append(started, drain());
  }
  now = limit;
  return started;
}

Submission Rig::submit(std::string_view dates, RunRequest request) const {
  request.dates = {day(dates.substr(0, 8)), day(dates.substr(dates.size() - 8))};
  return scheduler->submit(request, now);
}

std::string Rig::run(std::string_view dates, std::vector<std::string> nodes) {
  submit(dates, {.nodes = std::move(nodes)});
  return drain();
}

std::string Rig::rerun(std::string_view dates, std::vector<std::string> nodes) {
  submit(dates, {.nodes = std::move(nodes), .rerun = true});
  return drain();
}

void Rig::restart() {
  scheduler = std::make_unique<Scheduler>(config, store, scene_.mode);
  for (const auto& run : std::exchange(running, {})) {
    scheduler->finish(run.first, {.kind = Outcome::Kind::interrupted, .reason = "the daemon died"}, now);
  }
}

void Rig::restart(Scheduler::Mode mode) {
  scene_.mode = mode;
  restart();
}

void Rig::reload(std::string nodes) {
  scene_.nodes = std::move(nodes);
  config = config_of(scene_);
  scheduler->reconfigure(config);
}

void Rig::list(const std::string& group, std::vector<KnownTable> tables, std::string failure) {
  Catalog news;
  news.groups[group] = {.address = config->catalog->groups.at(group).address,
                        .listed = true,
                        .tables = std::move(tables),
                        .failure = std::move(failure)};
  config = std::make_shared<const Config>(with_listings(*config, news).config.value());
  scheduler->reconfigure(config);
}

Instant Rig::instant(std::string_view wall_clock) const {
  return config->zone.instant_of(day(wall_clock.substr(0, 10)),
                                 Schedule::parse(wall_clock.substr(11)).time_of_day);
}

std::string Rig::status(std::string_view instance) const {
  const Instance found = inspect(instance);
  std::string text = fmt::format("{}: {}", to_string(found.state), found.reason);
  append(text, found.hint, " | ");
  return text;
}

std::string Rig::chain(std::string_view instance) const {
  std::string text;
  for (const Instance& link : scheduler->why(key(instance), now)) append(text, link.key.text(), " < ");
  return text;
}

}  // namespace daysync::testing
