#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/alert_channel.hpp"
#include "core/config/parameters.hpp"
#include "core/config/web.hpp"
#include "core/data/conformer.hpp"
#include "core/data/slice.hpp"
#include "core/engine/connector.hpp"
#include "core/error.hpp"
#include "core/time/schedule.hpp"

namespace daysync {

struct Rate {
  enum class Unit : std::uint8_t { rows, bytes };

  Unit unit = Unit::rows;
  double per_second = 0;
};

struct Connection {
  const Connector* connector = nullptr;
  Endpoint endpoint;  // its password is the URL's, if that has one
  std::string password_env;
  std::filesystem::path password_file;
  std::optional<int> max_runs;
  std::optional<Rate> max_rate;  // of all reads from it together
  Zone zone;                     // of its columns that have none
  std::string address;           // equal for connections that lead to one database

  const std::string& name() const { return endpoint.name; }
  // With the password read from wherever it is kept, now. Throws Error.
  Endpoint endpoint_with_password() const;
};

enum class NodeKind : std::uint8_t { full, incremental, merge, mirror, sql, shell };
enum class Recurrence : std::uint8_t { normal, skip_execution, dry_run, paused };

std::string_view to_string(NodeKind kind);
std::string_view to_string(Recurrence recurrence);
std::optional<Recurrence> parse_recurrence(std::string_view text);

// A table that a node reads or writes. Its names and partition values may hold parameters.
struct TableRef {
  std::string connection;
  Slice slice;

  std::string text() const { return slice.table.name.empty() ? connection : connection + "." + slice.text(); }
};

struct SelectedColumn {
  std::string name;
  std::string expression;  // empty: the source's column of that name
};

struct Checks {
  std::optional<std::int64_t> min_rows;
  std::optional<double> max_change;  // in the row count against the previous date; 0.5 is 50%
  std::vector<std::string> not_null;
  std::vector<std::vector<std::string>> unique;
  std::vector<std::string> assertions;  // queries over ${rows} that must give true
};

// A query that must give true before the node runs.
struct WaitFor {
  std::string connection;
  std::string sql;
  std::chrono::milliseconds every = std::chrono::minutes(1);
  std::chrono::milliseconds timeout = std::chrono::hours(6);
};

// A position in Config::nodes.
using NodeIndex = std::size_t;

struct Node {
  std::string name;
  std::string location;  // file:line
  NodeKind kind = NodeKind::full;

  // With `query`, only a connection. With shards, the first one's connection, and for a name all of `from`.
  TableRef from;
  std::vector<TableRef> shards;  // none, or several
  TableRef to;                   // with the node's `partition`; of a sql node, only its connection
  std::string query;
  std::vector<SelectedColumn> columns;
  std::string where;
  std::string cursor;
  bool first_run_history = false;
  std::vector<std::string> key;
  std::string version;
  std::optional<int> lifecycle;
  OnBadValue on_bad_value = OnBadValue::fail;
  int streams = 1;
  Checks checks;
  std::string sql;  // also what `file` held when the configuration was read
  std::string command;
  std::filesystem::path directory;  // of its file; where `command` runs
  Params params;                    // the file's, with the node's over them

  Schedule schedule;
  std::optional<BizDate> start;
  std::optional<BizDate> end;
  int catch_up = 31;
  Recurrence recurrence = Recurrence::normal;
  std::optional<std::chrono::seconds> deadline;  // a time of day
  int retries = 2;
  std::chrono::milliseconds retry_delay = std::chrono::minutes(2);
  std::chrono::milliseconds timeout = std::chrono::hours(6);
  std::optional<WaitFor> wait_for;

  std::string group;  // the name of the entry that it was made from, if that stands for many tables
  std::optional<Error> obstacle;      // why such a node cannot copy; its runs fail with this
  bool obstacle_is_harmless = false;  // or end `kept`

  // The rest is derived from all nodes together. No list has repeats.
  std::string job_hash;            // of all that decides which rows it writes; of no secret
  std::vector<TableRef> writes;    // `to`, or the targets of `insert overwrite`
  std::vector<NodeIndex> parents;  // `after`, `writers`, and the once nodes that write what it writes
  std::vector<NodeIndex> children;
  std::vector<NodeIndex> writers;         // the other nodes that write a table that it reads
  std::vector<NodeIndex> readers;         // the other nodes that read a table that it writes
  std::vector<NodeIndex> after_previous;  // may include itself
  std::vector<NodeIndex> before_next;     // the nodes that have it in `after_previous`
  bool builds_on_previous = false;        // a merge, or a sql node that reads what it overwrites
  bool writes_one_slice_a_date = false;   // it writes something, and no two dates write the same slice

  bool copies() const {
    return kind == NodeKind::full || kind == NodeKind::incremental || kind == NodeKind::mirror;
  }
  // Each once.
  std::vector<std::string_view> source_connections() const;
  ParameterScope scope(BizDate date) const { return {date, schedule.time_of_day, &params}; }
  std::string expand(std::string_view text, BizDate date) const {
    return expand_parameters(text, scope(date));
  }
  Slice expand(const Slice& slice, BizDate date) const;
};

// Something about a group's tables that a person should know.
struct TableRemark {
  std::string node;
  std::string message;
  std::string hint;

  bool operator==(const TableRemark&) const = default;
};

struct Blueprint;
struct Catalog;

struct Config {
  std::filesystem::path file;  // absolute
  Zone zone;
  std::filesystem::path state_dir;  // absolute
  int workers = 4;
  std::optional<int> retention = 90;  // days that runs and their logs are kept; nothing means for ever
  std::optional<WebSettings> web;
  std::map<std::string, Connection, std::less<>> connections;
  std::vector<AlertChannel> alerts;
  std::vector<Node> nodes;  // parents before children, and otherwise as written
  std::map<std::string, NodeIndex, std::less<>> index;
  std::vector<std::string> warnings;  // each begins with file:line
  // Null unless the file has groups: what it says, and the tables from which their nodes were made.
  std::shared_ptr<const Blueprint> blueprint;
  std::shared_ptr<const Catalog> catalog;
  std::vector<TableRemark> remarks;

  // A node's table on one date, with its connection's address in place of the name, for same_table().
  TableRef locate(const Node& node, const TableRef& table, BizDate date) const;
  const Node* find(std::string_view name) const;
  // The names of a group's nodes; of any other name, itself.
  std::vector<std::string> nodes_named(const std::string& name) const;
  // Throws Error(usage), with a suggestion.
  NodeIndex index_of(std::string_view name) const;
  // In the order of `nodes`, without `roots` themselves unless one descends from another.
  std::vector<NodeIndex> descendants(const std::vector<NodeIndex>& roots) const;
};

// Those that are the group's name, or begin with it and a dot.
std::vector<std::string> names_in_group(const std::map<std::string, NodeIndex, std::less<>>& names,
                                        const std::string& group);

// Whether two references may mean one table, given names that are expanded. Case is ignored, and a missing
// schema matches any.
bool same_table(const TableName& left, const TableName& right);
bool same_table(const TableRef& left, const TableRef& right);

}  // namespace daysync
