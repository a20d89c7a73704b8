#include "daemon/import/job_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "daemon/import/addresses.hpp"
#include "daemon/import/sql_pieces.hpp"

namespace daysync::datax {
namespace {

class ExtractReader {
 public:
  ExtractReader(const Plugin& reader, JobContext& job)
      : reader_(reader), parameter_(reader.parameter()), job_(job) {}

  Extract read() {
    for (const JobValue* connection : connections_of(reader_)) read_shard(*connection);
    parameter_.dismiss(
        "fetchSize encoding splitFactor splitMode samplePercentage envType useSpecialSecret "
        "connectionTable tableComment guid socketTimeout queryTimeout");
    if (!parameter_["partition"].blank())
      job_.decide(parameter_["partition"],
                  "the reader's partition is not carried over: write it into `where`");
    const auto has_query = [](const Shard& shard) { return !shard.queries.empty(); };
    if (std::ranges::none_of(extract_.shards, has_query)) read_selection();
    if (std::ranges::any_of(extract_.shards, has_query)) join_queries();
    return std::move(extract_);
  }

 private:
  void read_shard(const JobValue& connection) {
    connector_ = engine_of(reader_, connection, job_.settings);
    if (connector_ == nullptr || connector_->open_source == nullptr) {
      throw JobError(reader_.step->line,
                     fmt::format("the reader is {}, and daysync reads MySQL, PostgreSQL and SQLite",
                                 cited(reader_.name)));
    }
    Shard& shard = extract_.shards.emplace_back(Shard{address_of(reader_, connection, *connector_, job_)});
    const JobValue& tables = connection["table"].blank() ? parameter_["table"] : connection["table"];
    // DataX looks for a query only in the connection; in DataWorks one beside it goes before the tables too.
    const bool own = !connection["querySql"].blank() || (!job_.dataworks && !tables.blank());
    const auto queries = (own ? connection : parameter_)["querySql"].items();
    for (const JobValue* query : queries)
      shard.queries.push_back(
          without_clock(job_.sql(*query, connector_->dialect), true, *query, *connector_, job_));
    if (queries.empty() && tables.blank())
      throw JobError(connection.line, "the reader has no table and no querySql");
    if (queries.empty()) {
      for (const JobValue* table : tables.items()) read_tables(*table, shard);
    }
  }

  void read_tables(const JobValue& value, Shard& shard) {
    const std::string text = job_.sql(value, connector_->dialect);
    const auto tokens = tokenize_sql(text, connector_->dialect);
    const std::string schema = job_.text(parameter_["schema"]);
    for (const SqlTokens table : split_tokens(tokens, ",")) {
      if (table.empty()) continue;
      const auto path = table_path_of(text_of(table), connector_->dialect);
      computed_ = computed_ || !path;
      const bool bare = path && !schema.empty() && !path->contains('.');
      shard.tables.push_back((bare ? schema + "." : "") + path.value_or(std::string(text_of(table))));
    }
    if (shard.tables.empty()) throw JobError(value.line, "this names no table");
  }

  void read_selection() {
    const JobValue& where = parameter_["where"];
    extract_.where = without_clock(job_.sql(where, connector_->dialect), false, where, *connector_, job_);
    // DataX joins them too, so one item may hold several.
    std::vector<std::string> columns;
    for (const JobValue* column : parameter_["column"].items())
      columns.push_back(job_.sql(*column, connector_->dialect));
    if (columns.empty()) throw JobError(reader_.step->line, "the reader lists no column");
    extract_.select_list = fmt::format("{}", fmt::join(columns, ", "));
    extract_.splits = !parameter_["splitPk"].text().empty();
    if (!computed_) return;
    for (Shard& shard : extract_.shards) {
      for (const auto& table : std::exchange(shard.tables, {})) {
        job_.spend(where, extract_.select_list.size() + extract_.where.size());
        shard.queries.push_back(fmt::format("select {} from {}{}{}", extract_.select_list, table,
                                            extract_.where.empty() ? "" : " where ", extract_.where));
      }
    }
    extract_.where.clear();
  }

  // One query, on one database or on each of several.
  void join_queries() {
    std::vector<Shard> databases;
    std::map<std::string, std::vector<std::string>> queries;
    for (Shard& shard : extract_.shards) {
      if (!shard.tables.empty()) throw JobError(reader_.step->line, "the reader has both tables and queries");
      const auto [own, added] = queries.try_emplace(shard.address.identity);
      own->second.insert(own->second.end(), shard.queries.begin(), shard.queries.end());
      if (added) databases.push_back(std::move(shard));
    }
    const auto& parts = queries.begin()->second;
    if (std::ranges::any_of(queries, [&](const auto& other) { return other.second != parts; })) {
      throw JobError(reader_.step->line,
                     "the reader's databases have different queries, and a node has one: split the job, and "
                     "give each part a partition of its own");
    }
    extract_.shards = std::move(databases);
    // The first names the columns. In brackets, each keeps its own ORDER BY and LIMIT.
    extract_.query =
        parts.size() == 1 ? parts.front() : fmt::format("({})", fmt::join(parts, ")\nunion all\n("));
    for (const char* key : {"column", "where", "splitPk", "table"}) {
      if (computed_ || parameter_[key].blank()) continue;
      parameter_[key].dismiss();
      job_.note(parameter_[key],
                fmt::format("\"{}\" is left out: beside querySql the job ignored it too", key));
    }
  }

  const Plugin& reader_;
  const JobValue& parameter_;
  JobContext& job_;
  const Connector* connector_ = nullptr;
  Extract extract_;
  bool computed_ = false;  // a table is a join, a subquery or has a hint
};

}  // namespace

std::vector<const JobValue*> connections_of(const Plugin& plugin) {
  const auto listed = plugin.parameter()["connection"].items();
  return listed.empty() ? std::vector{&plugin.parameter()} : listed;
}

Extract read_extract(const Plugin& reader, JobContext& job) {
  return ExtractReader(reader, job).read();
}

}  // namespace daysync::datax
