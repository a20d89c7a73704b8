#include "daemon/api/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "daemon/api/documents.hpp"
#include "daemon/worker/report.hpp"

namespace daysync {
namespace {

double in_seconds(std::chrono::microseconds span) {
  return std::chrono::duration<double>(span).count();
}

// The clock may have been stepped back during it.
double seconds_taken(const Run& run) {
  return std::max(in_seconds(run.ended_at.value_or(run.started_at) - run.started_at), 0.0);
}

std::string metric_label(std::string_view name, std::string_view value) {
  std::string label = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') label += '\\';
    label += c == '\n' ? 'n' : c;
  }
  return label + '"';
}

// A metric's samples must stand together.
class MetricFamily {
 public:
  MetricFamily(std::string_view name, std::string_view type, std::string_view help)
      : name_(name),
        text_(fmt::format("# HELP daysync_{0} {1}\n# TYPE daysync_{0} {2}\n", name, help, type)) {}

  template <typename Number>
  MetricFamily& add(std::string_view labels, Number value, std::string_view suffix = {}) {
    text_.append("daysync_").append(name_).append(suffix);
    if (!labels.empty()) text_.append("{").append(labels).append("}");
    text_ += std::isinf(value) ? " +Inf\n" : fmt::format(" {}\n", value);
    return *this;
  }
  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

template <typename Number>
std::string single_gauge(std::string_view name, std::string_view help, Number value) {
  return MetricFamily(name, "gauge", help).add({}, value).text();
}

class NodeMetrics {
 public:
  explicit NodeMetrics(const Engine& engine) : engine_(engine), instances_(engine.history().instances()) {
    for (const Instance& instance : instances_.failed_instances()) ++failed_dates_[instance.key.node];
    for (const Instance& instance : instances_.open_instances()) ++open_dates_[instance.key.node];
    for (const Node& node : engine.config().nodes) add(node);
  }

  std::string text() const {
    std::string text;
    for (const MetricFamily* family :
         {&info_, &state_, &failed_, &open_, &freshness_, &succeeded_, &rows_, &duration_}) {
      text += family->text();
    }
    return text;
  }

 private:
  void add(const Node& node) {
    const std::string label = metric_label("node", node.name);
    info_.add(fmt::format(R"({},kind="{}",recurrence="{}")", label, to_string(node.kind),
                          to_string(engine_.scheduler().recurrence(node.name))),
              1);
    failed_.add(label, failed_dates_[node.name]);
    open_.add(label, open_dates_[node.name]);
    const BizDate tomorrow = engine_.config().zone.date_of(now_) + 1;
    std::optional<Instance> latest = instances_.last_before(node.name, tomorrow, InstanceStore::Filter::any);
    if (latest) state_.add(fmt::format(R"({},state="{}")", label, to_string(latest->state)), 1);
    if (latest && !latest->ever_done)
      latest = instances_.last_before(node.name, tomorrow, InstanceStore::Filter::ever_done);
    const std::optional<Run> run = latest ? last_success(latest->key) : std::nullopt;
    if (run) {
      succeeded_.add(label, in_seconds(run->ended_at.value_or(run->started_at).time_since_epoch()));
      duration_.add(label, seconds_taken(*run));
      if (run->rows) rows_.add(label, *run->rows);
    }
    if (!node.schedule.once()) freshness_.add(label, age_of(latest, run));
  }

  std::optional<Run> last_success(const InstanceKey& key) const {
    for (Run& run : engine_.history().runs().latest(
             {.node = key.node, .date = key.date, .limit = std::numeric_limits<int>::max()})) {
      if (run.state == to_string(Outcome::Kind::succeeded)) return std::move(run);
    }
    return std::nullopt;
  }

  // A run before the day had ended has the rows only up to its start.
  double age_of(const std::optional<Instance>& done, const std::optional<Run>& run) const {
    if (!done) return std::numeric_limits<double>::infinity();
    const Instant day_end = engine_.config().zone.instant_of(done->key.date + 1);
    return std::max(in_seconds(now_ - (run ? std::min(day_end, run->started_at) : day_end)), 0.0);
  }

  const Engine& engine_;
  InstanceTable& instances_;
  Instant now_ = wall_time();
  std::map<std::string, int> failed_dates_;
  std::map<std::string, int> open_dates_;
  MetricFamily info_{"node_info", "gauge", "Always 1, with the node's kind and recurrence."};
  MetricFamily state_{"node_state", "gauge", "Always 1, with the state of the node's latest date."};
  MetricFamily failed_{"node_failed_dates", "gauge", "The node's dates that stand failed."};
  MetricFamily open_{"node_open_dates", "gauge", "The node's dates that are waiting, held or running."};
  MetricFamily freshness_{"node_freshness_seconds", "gauge",
                          "Time since the end of the node's newest done date."};
  MetricFamily succeeded_{"node_last_success_timestamp_seconds", "gauge",
                          "When that date's last successful run ended."};
  MetricFamily rows_{"node_rows", "gauge", "The rows of that run."};
  MetricFamily duration_{"node_duration_seconds", "gauge", "How long that run took."};
};

}  // namespace

void Metrics::on_run(const Run& run) {
  if (!run.ended_at) return;
  ++runs_[run.state];
  if (run.state == to_string(Outcome::Kind::succeeded)) rows_ += run.rows.value_or(0);
  const double taken = seconds_taken(run);
  seconds_ += taken;
  for (std::size_t i = 0; i < within_.size(); ++i) within_[i] += taken <= bucket_seconds[i] ? 1 : 0;
}

std::string Metrics::text() const {
  if (const auto& failure = engine_.failure()) throw Error(*failure);
  const sqlite::Statement snapshot = engine_.history().hold_snapshot();
  MetricFamily runs("runs_total", "counter", "Runs that have ended since the daemon started.");
  std::int64_t ended = 0;
  for (int kind = 0; kind <= static_cast<int>(Outcome::Kind::interrupted); ++kind) {
    const std::string_view outcome = to_string(static_cast<Outcome::Kind>(kind));
    const auto found = runs_.find(outcome);
    const std::int64_t count = found == runs_.end() ? 0 : found->second;
    runs.add(metric_label("outcome", outcome), count);
    ended += count;
  }
  MetricFamily durations("run_duration_seconds", "histogram", "How long those runs took.");
  for (std::size_t i = 0; i < within_.size(); ++i) {
    durations.add(metric_label("le", std::to_string(bucket_seconds[i])), within_[i], "_bucket");
  }
  durations.add(metric_label("le", "+Inf"), ended, "_bucket")
      .add({}, seconds_, "_sum")
      .add({}, ended, "_count");

  return MetricFamily("build_info", "gauge", "Always 1, with the version.")
             .add(metric_label("version", DAYSYNC_VERSION), 1)
             .text() +
         single_gauge("config_loaded_timestamp_seconds", "When the configuration was read.",
                      in_seconds(engine_.configured_at().time_since_epoch())) +
         single_gauge("notices", "The notices that `status` shows.", status_notices(engine_).size()) +
         single_gauge("workers", "Runs that may go on at once.", engine_.config().workers) +
         single_gauge("running", "Runs under way.", engine_.running_count()) + runs.text() +
         durations.text() +
         MetricFamily("rows_total", "counter", "The rows of the runs that succeeded.").add({}, rows_).text() +
         NodeMetrics(engine_).text();
}

}  // namespace daysync
