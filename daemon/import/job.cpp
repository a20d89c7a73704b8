#include "daemon/import/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "daemon/import/sql_pieces.hpp"

namespace daysync::datax {
namespace {

struct Transfer {
  Plugin reader;
  Plugin writer;
  std::vector<const JobValue*> transformers;
};

Plugin plugin_of(const JobValue& step, const JobValue& owner, std::string_view role) {
  std::string name = lowercase(step.any({"stepType", "plugin", "name"}).text());
  if (name.empty()) throw JobError(owner.line, fmt::format("the job has no {}", role));
  if (name.ends_with(role)) name.resize(name.size() - role.size());
  step.dismiss("name category gui copies");
  return {name, &step};
}

Transfer transfer_of(const JobValue& content) {
  return {plugin_of(content["reader"], content, "reader"), plugin_of(content["writer"], content, "writer"),
          content["transformer"].items()};
}

Transfer transfer_of_steps(const JobValue& steps) {
  Transfer transfer;
  for (const JobValue* step : steps.items()) {
    const std::string category = lowercase((*step)["category"].text());
    Plugin& plugin = category == "reader" ? transfer.reader : transfer.writer;
    if (!among(category, "reader writer")) {
      step->dismiss();
      if (!(*step)["parameter"].blank()) transfer.transformers.push_back(step);
    } else if (plugin.step == nullptr) {
      plugin = plugin_of(*step, steps, category);
    } else {
      throw JobError(step->line, fmt::format("the job has a second {}", category));
    }
  }
  if (transfer.reader.step == nullptr || transfer.writer.step == nullptr)
    throw JobError(steps.line, "the steps lack a reader or a writer");
  return transfer;
}

// Zero if it is missing or says "no limit".
double amount_of(const JobValue& value, JobContext& job) {
  const std::string text = value.text();
  double number = 0;
  const auto* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (end == text.data() + text.size() && std::isfinite(number)) return std::clamp(number, 0.0, 1e12);
  job.note(value, cited(value.key) + " is not a number, and is not carried over");
  return 0;
}

void read_speed(const JobValue& speed, Job& job) {
  JobContext& context = job.context;
  const double channels = amount_of(speed.any({"channel", "concurrent"}), context);
  if (job.extract.splits && job.extract.query.empty())
    job.streams = static_cast<int>(std::clamp(channels, 1.0, 32.0));
  speed.dismiss("dmu");
  if (!speed["throttle"].blank() && !speed["throttle"].is_true()) speed.dismiss("mbps");
  for (const auto& [key, unit, factor] : {std::tuple{"record", Rate::Unit::rows, 1.0},
                                          {"byte", Rate::Unit::bytes, 1.0},
                                          {"mbps", Rate::Unit::bytes, 0x1p20}}) {
    const JobValue& value = speed[key];
    const double rate = value.use == JobValue::Use::whole ? 0 : amount_of(value, context) * factor;
    if (rate == 0) continue;
    context.note(value, job.rate ? "this second speed limit is not carried over"
                                 : "the speed limit is now the source's `max_rate`, which its runs share; of "
                                   "several jobs' limits the highest counts");
    if (!job.rate) job.rate = Rate{unit, rate};
  }
}

void read_error_limit(const JobValue& limit, JobContext& job) {
  // In DataX a count goes before a share.
  const JobValue& allowed = limit.any({"record", "percentage"});
  limit.dismiss("record percentage");
  if (amount_of(allowed, job) > 0)
    job.note(limit,
             "errorLimit is not carried over: a run drops no row. A bad value fails it, unless the node has "
             "`on_bad_value: set-null`");
}

// Moves the columns into the partition, if every row is sure to have just these values.
bool partition_by(const Partition& values, Job& job) {
  auto columns = job.columns.columns;
  const Dialect& dialect = job.extract.dialect();
  const Partition picked = equalities_in(tokenize_sql(job.extract.where, dialect), dialect);
  for (const auto& part : values) {
    const auto is_it = [&](const MappedColumn& column) {
      const bool filtered = column.expression.empty() &&
                            std::ranges::count(picked, PartitionValue{column.name, part.value}) > 0;
      return equal_ignoring_case(column.name, part.column) && (filtered || column.constant == part.value);
    };
    if (std::erase_if(columns, is_it) != 1) return false;
  }
  if (columns.empty()) return false;
  job.columns = {std::move(columns)};
  job.load.partition = values;
  return true;
}

// Finds the partition that a job in effect replaced, or that only one date adds to.
void settle_mode(const JobValue& writer, Job& job) {
  JobContext& context = job.context;
  Load& load = job.load;
  const auto daily = [&](std::string_view text) {
    return context.variation(text) == JobContext::Variation::daily;
  };
  if (load.mode == Load::Mode::replace) {
    if (!load.deleted.empty() && !load.partition.empty() && load.deleted != load.partition)
      context.note(writer["parameter"]["preSql"],
                   "preSql's delete from other partitions is not carried over: `lifecycle` drops old ones");
    return;
  }
  if (!load.deleted.empty()) {
    // An upsert also replaced rows of other dates.
    if (load.mode == Load::Mode::append &&
        (load.partition.empty() ? partition_by(load.deleted, job) : load.partition == load.deleted)) {
      load.mode = Load::Mode::replace;
    } else {
      context.decide(writer["parameter"]["preSql"],
                     "preSql deleted some of the rows and is not carried over, while a copy replaces its "
                     "whole table or partition: give it a `partition`");
    }
    return;
  }
  if (load.mode == Load::Mode::append && load.partition.empty()) {
    const auto& columns = job.columns.columns;
    const auto stamp = std::ranges::find_if(
        columns, [&](const auto& column) { return daily(column.constant.value_or("")); });
    if (stamp != columns.end()) partition_by({{stamp->name, *stamp->constant}}, job);
  }
  if (daily(to_string(load.partition))) {
    load.mode = Load::Mode::replace;
    context.note(writer,
                 "the job added to the date's partition; a rerun now replaces it, so no row is doubled");
  } else if (!load.partition.empty()) {
    load.mode = Load::Mode::append;
    context.decide(writer,
                   "the job added to its partition, and a copy replaces it: see that each date has a "
                   "partition of its own");
  } else if (load.mode == Load::Mode::append) {
    context.decide(
        writer,
        "the job added to the table, and a copy replaces all of it: add `partition: ds=${bizdate}` to keep "
        "each date's rows, unless the table may lose those that the source no longer gives");
  }
}

Job read_job(const Transfer& transfer, const JobValue& setting, JobContext start) {
  Job job{.context = std::move(start)};
  JobContext& context = job.context;
  const JobValue& writer = *transfer.writer.step;
  job.origin = context.remark(writer, "");
  job.extract = read_extract(transfer.reader, context);
  job.load = read_load(transfer.writer, context);
  const JobValue& columns = transfer.writer.parameter()["column"];
  job.columns = map_columns(job.extract, job.load.columns, columns.blank() ? writer : columns, context);
  job.dated = context.variation(job.extract.where + job.extract.query) != JobContext::Variation::none;
  if (job.load.table.empty())
    context.decide(writer, "the writer names no table: see to `to` and `partition`");
  settle_mode(writer, job);
  const std::string texts = lowercase(to_string(job.load.partition) + job.extract.where + job.extract.query);
  if (texts.contains("/24]") || texts.contains("/60]") ||
      lowercase(to_string(job.load.partition)).contains("hh24"))
    context.decide(writer,
                   "the job seems to have run every hour, and a node runs once a day: make its filter and "
                   "partition cover the day");
  for (const JobValue* transformer : transfer.transformers) {
    transformer->dismiss();
    context.decide(*transformer,
                   "this transformer is not carried over: write what it did in `columns` or `where`");
  }
  read_speed(setting["speed"], job);
  read_error_limit(setting["errorLimit"], context);
  setting.dismiss("executeMode locale failoverEnable jvmOption keyVersion");
  return job;
}

}  // namespace

std::vector<Job> read_jobs(const JobValue& root, const std::string& file, const ImportSettings& settings) {
  const JobValue& body = root.any({"job", "configuration"});
  const JobContext context{.settings = settings, .file = file, .dataworks = root["job"].blank()};
  if (const JobValue& type = root["type"]; !type.blank() && type.text() != "job")
    throw JobError(type.line, "this is not a batch job: its type is not \"job\"");
  std::vector<Job> jobs;
  if (!root["steps"].blank()) {
    jobs.push_back(read_job(transfer_of_steps(root["steps"]), root["setting"], context));
  } else {
    for (const JobValue* content : (context.dataworks ? body : body["content"]).items()) {
      jobs.push_back(read_job(transfer_of(*content), body["setting"], context));
      if (jobs.size() > 1)
        jobs.back().context.decide(
            *content, "DataX ran only the first entry of \"content\": remove this node if it is not wanted");
    }
  }
  if (jobs.empty())
    throw JobError(root.line, "this is not a job: it has no job.content, steps or configuration");
  root.dismiss("version order extend transform traceId");
  root.each_unused([&](const JobValue& value, bool repeated) {
    jobs.front().context.note(value, cited(value.key) + (repeated ? " is repeated, and only the last counts"
                                                                  : " is not carried over"));
  });
  return jobs;
}

}  // namespace daysync::datax
