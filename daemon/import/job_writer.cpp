#include "daemon/import/job_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "core/config/table_path.hpp"
#include "core/text.hpp"
#include "daemon/import/addresses.hpp"
#include "daemon/import/job_reader.hpp"
#include "daemon/import/placeholders.hpp"
#include "daemon/import/sql_pieces.hpp"

namespace daysync::datax {
namespace {

// They tune the writer, or describe its files.
constexpr std::string_view idle_writer_keys =
    "batchSize batchByteSize encoding envType useSpecialSecret tableComment guid selectedDatabase "
    "maxConnectionCount "
    "isCompress compress blockSizeInMB maxRetryTime consistencyCommit tunnelQuota reShuffleByDistributionKey "
    "fileType fileName fieldDelimiter nullFormat maxBatchRows maxBatchSize flushInterval";
// They say how to reach a warehouse that another takes the place of.
constexpr std::string_view writer_address_keys =
    "jdbcUrl datasource username password accessId accessKey securityToken accountType odpsServer "
    "tunnelServer "
    "project database defaultFS hadoopConfig haveKerberos kerberosKeytabFilePath kerberosPrincipal loadUrl "
    "selectedDatabase";

std::string replace_all(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string result;
  for (auto at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    result.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + old.size());
  }
  return result += text;
}

class LoadReader {
 public:
  LoadReader(const Plugin& writer, JobContext& job)
      : writer_(writer),
        parameter_(writer.parameter()),
        connection_(*connections_of(writer).front()),
        job_(job),
        engine_(engine_of(writer, connection_, job.settings)) {
    dialect_ =
        engine_ != nullptr ? engine_->dialect : Dialect{.backtick_names = true, .backslash_escapes = true};
    // MaxCompute and Hive tell no case apart.
    dialect_.folds_to_lowercase =
        dialect_.folds_to_lowercase || among(writer.name, "odps maxcompute hdfs hive");
  }

  Load read() {
    read_address();
    read_table();
    read_partition();
    load_.columns = names_in(parameter_["column"]);
    read_mode();
    load_.before = read_script(parameter_["preSql"], true);
    load_.after = read_script(parameter_["postSql"], false);
    parameter_.dismiss(idle_writer_keys);
    if (parameter_["emptyAsNull"].is_true())
      job_.note(parameter_["emptyAsNull"],
                "emptyAsNull is not carried over: empty text stays so. nullif() in `columns` makes it NULL");
    return std::move(load_);
  }

 private:
  void read_address() {
    const bool writable = engine_ != nullptr && engine_->open_warehouse != nullptr;
    if (writable && !job_.settings.warehouse) {
      load_.address = address_of(writer_, connection_, *engine_, job_);
      return;
    }
    parameter_.dismiss(writer_address_keys);
    connection_.dismiss(writer_address_keys);
    const Remark wanted = job_.remark(*writer_.step,
                                      "write the URL of the warehouse that takes the place of those that "
                                      "daysync cannot write, or import with --to URL");
    load_.address = job_.settings.warehouse.value_or(Address{.name = "dw", .wanted = wanted});
  }

  bool same_engine() const { return engine_ != nullptr && engine_ == load_.address.connector; }

  void read_table() {
    const JobValue& named = connection_["table"].blank() ? parameter_["table"] : connection_["table"];
    const auto tables = named.items();
    if (tables.empty()) {
      read_folder(parameter_["path"]);
      return;
    }
    written_table_ = job_.text(*tables.front());
    const auto path = table_path_of(written_table_, dialect_);
    const bool range = path && replace_all(*path, "$[", "").contains('[');
    if (!path || range || tables.size() > 1 || connections_of(writer_).size() > 1) {
      job_.decide(named, "the writer does not name one table, and a node writes one: see to `to`");
      named.dismiss();
      if (!path || range) return;
    }
    own_parts_ = reading(named, [&] { return parse_table_path(*path); });
    const auto schema = table_path_of(job_.text(parameter_["schema"]), dialect_);
    load_.table = schema && own_parts_.size() == 1 ? *schema + "." + *path : *path;
    own_parts_ = reading(named, [&] { return parse_table_path(load_.table); });
    if (same_engine() || own_parts_.size() == 1) return;
    job_.note(named, "the table's schema, database or project is left out, since the warehouse is another");
    load_.table = identifier_from(own_parts_.back()) == own_parts_.back()
                      ? own_parts_.back()
                      : Dialect{}.quote(own_parts_.back());
  }

  // Hive's layout: .../table/ds=20161114, or .../table/20161114.
  void read_folder(const JobValue& value) {
    if (!among(writer_.name, "hdfs hive")) return;
    std::filesystem::path path = job_.text(value);
    for (; path.has_relative_path() && load_.table.empty(); path = path.parent_path()) {
      const std::string name = path.filename();
      if (name.contains('=')) {
        const auto values = reading(value, [&] { return parse_partition(name); });
        load_.partition.insert(load_.partition.begin(), values.begin(), values.end());
      } else if (name.starts_with('$') && load_.partition.empty() && path.parent_path().has_relative_path()) {
        load_.partition.push_back({"ds", name});
      } else if (name.starts_with('$')) {
        break;
      } else {
        load_.table = identifier_from(name);
      }
    }
    job_.note(value, "the table and its partition are named after the folder");
  }

  void read_partition() {
    for (const JobValue* value : parameter_["partition"].items()) {
      const std::string text = job_.text(*value);
      try {
        for (auto& part : parse_partition(text)) load_.partition.push_back(std::move(part));
      } catch (const Error&) {
        job_.decide(*value,
                    "the partition is not name=value, and a run writes one partition: add `partition`");
      }
    }
    if (parameter_["supportDynamicPartition"].is_true())
      job_.decide(parameter_["supportDynamicPartition"],
                  "each row chose its partition, and a run writes one");
  }

  // None for *.
  std::vector<std::string> names_in(const JobValue& list) {
    std::vector<std::string> names;
    for (const JobValue* item : list.items()) {
      item->dismiss("type");
      const JobValue& value = item->kind == JobValue::Kind::map ? (*item)["name"] : *item;
      if (has_placeholder(value.text()))
        throw JobError(value.line,
                       "the writer's columns come from a placeholder: give its value with --param");
      if (value.text() == "*" && list.children.size() <= 1) return {};
      append_names(value.text(), value, names);
    }
    return names;
  }

  void append_names(const std::string& text, const JobValue& origin, std::vector<std::string>& names) const {
    Dialect lenient = dialect_;
    lenient.double_quoted_text = false;
    lenient.backtick_names = lenient.bracket_names = true;
    const auto tokens = reading(origin, [&] { return tokenize_sql(text, lenient); });
    for (const SqlTokens name : split_tokens(tokens, ",")) {
      if (name.empty() || text_of(name) == "*")
        throw JobError(origin.line, cited(origin.key) + " has an item that is not a name");
      names.push_back(name.size() == 1 && name.front().is_name() ? name.front().name(lenient)
                                                                 : std::string(text_of(name)));
    }
  }

  void read_mode() {
    const JobValue& value = parameter_["writeMode"];
    const std::string mode = lowercase(value.text());
    const std::string conflict = lowercase(parameter_["conflictMode"].text());
    const auto verb = mode.substr(0, mode.find_first_of(" ("));
    if (among(verb, "replace update upsert") || among(conflict, "replace update"))
      load_.mode = Load::Mode::upsert;
    if (const auto open = mode.find('('); open != std::string::npos && mode.ends_with(')'))
      append_names(value.text().substr(open + 1, mode.size() - open - 2), value, load_.key);
    if (load_.key.empty() && load_.mode == Load::Mode::upsert)
      load_.key = names_in(parameter_.any({"onConflictColumn", "primaryKey", "primaryKeys", "updateKey"}));
    // Other writers ignore `truncate`. One of files removes only those that begin with its fileName.
    if ((among(writer_.name, "odps maxcompute holo") && parameter_["truncate"].is_true()) ||
        (mode == "truncate" && !has_placeholder(parameter_["fileName"].scalar)))
      load_.mode = Load::Mode::replace;
    if (!among(verb, "insert replace update upsert append truncate nonconflict copy sdk") && !mode.empty())
      job_.decide(value, "this writeMode is not known: see what the job did to the rows that were there");
  }

  bool is_target(SqlTokens name) const {
    const auto path = table_path_of(text_of(name), dialect_);
    if (!path || own_parts_.empty()) return false;
    const auto plain = [&](std::vector<std::string> parts) {
      if (parts.size() == 2 && parts.front() == "public" && dialect_.folds_to_lowercase)
        parts.erase(parts.begin());
      return parts;
    };
    return text_of(name) == written_table_ || plain(parse_table_path(*path)) == plain(own_parts_);
  }

  // Whether the statement only clears what the node will replace, in which case it is noted in the load.
  bool clears(SqlTokens statement) {
    if (statement.front().is("truncate")) {
      statement = statement.subspan(token_at_is(statement, 1, {"table"}) ? 2 : 1);
      if (statement.size() > 2 && statement.back().is("identity"))
        statement = statement.first(statement.size() - 2);
    } else if (statement.front().is("delete") && token_at_is(statement, 1, {"from"})) {
      statement = statement.subspan(2);
    } else {
      return false;
    }
    const auto parts = split_tokens(statement, "where");
    if (parts.size() > 2 || !is_target(parts.front())) return false;
    if (parts.size() == 1 || among(replace_all(lowercase(text_of(parts.back())), " ", ""), "1=1 1 true")) {
      load_.mode = Load::Mode::replace;
      return true;
    }
    if (!load_.deleted.empty()) return false;
    load_.deleted = equalities_in(parts.back(), dialect_);
    return !load_.deleted.empty();
  }

  Script read_script(const JobValue& list, bool before) {
    Script script;
    for (const JobValue* item : list.items()) {
      job_.spend(*item, std::ranges::count(item->scalar, '@') * written_table_.size());
      const std::string text = replace_all(job_.text(*item), "@table", written_table_);
      const auto tokens = reading(*item, [&] { return tokenize_sql(text, dialect_); });
      for (const SqlTokens statement : split_tokens(tokens, ";")) {
        if (statement.empty() || (before && reading(*item, [&] { return clears(statement); }))) continue;
        script.sql += fmt::format("{}{};", script.sql.empty() ? "" : "\n", text_of(statement));
        const bool harmless =
            statement.front().is_any({"create", "analyze", "grant", "comment", "refresh", "reindex"}) ||
            (!before && statement.front().is_any({"insert", "update"}));
        if (!same_engine()) {
          script.decision = job_.remark(
              *item, list.key + " was written for another warehouse: adapt it, or remove the node");
        } else if (!harmless) {
          script.decision =
              job_.remark(*item, list.key +
                                     " may remove or change rows, and runs even when the copy keeps what the "
                                     "table has: see that this is safe, or remove the node");
        }
      }
    }
    return script;
  }

  const Plugin& writer_;
  const JobValue& parameter_;
  const JobValue& connection_;
  JobContext& job_;
  const Connector* engine_;  // the job's own, if daysync knows it
  Dialect dialect_;
  std::string written_table_;
  std::vector<std::string> own_parts_;  // of the table's name in the job's own warehouse
  Load load_;
};

}  // namespace

Load read_load(const Plugin& writer, JobContext& job) {
  return LoadReader(writer, job).read();
}

}  // namespace daysync::datax
