#include "daemon/import/sql_pieces.hpp"

#include <algorithm>
#include <cctype>

#include "core/config/probe.hpp"
#include "core/text.hpp"

namespace daysync::datax {
namespace {

struct ClockReading {
  std::size_t tokens = 0;
  std::string replacement;
};

ClockReading clock_reading_at(SqlTokens tokens) {
  const std::string moment = "TIMESTAMP '$[yyyy-mm-dd hh24:mi:ss]'";
  const SqlToken& word = tokens.front();
  const std::size_t brackets = token_at_is(tokens, 1, {"("}) ? tokens[1].width : 0;
  if (word.is("current_date") || (brackets > 0 && word.is("curdate")))
    return {1 + brackets, "DATE '$[yyyy-mm-dd]'"};
  if (word.is_any({"current_timestamp", "localtimestamp"}) ||
      (brackets > 0 && word.is_any({"now", "sysdate"})))
    return {1 + brackets, moment};
  if (brackets == 2 && word.is("unix_timestamp")) return {3, "unix_timestamp(" + moment + ")"};
  return {};
}

// As the filter of a job that runs once, in the small hours, does.
bool looks_back_whole_days(SqlTokens filter) {
  bool back = false;
  for (const SqlToken& token : filter) {
    back = back || token.is_any({"-", "date_sub", "subdate"});
    const std::string text = lowercase(token.text);
    const bool spelt = token.kind == SqlToken::Kind::text && (text.contains("hour") || text.contains("min"));
    if (spelt || token.is_any({"hour", "minute", "second", "3600"})) return false;
  }
  return back;
}

}  // namespace

std::vector<SqlTokens> split_tokens(SqlTokens tokens, std::string_view separator) {
  std::vector<SqlTokens> runs;
  std::size_t begin = 0;
  for (std::size_t i = 0; i < tokens.size(); i += tokens[i].width) {
    if (!tokens[i].is(separator)) continue;
    runs.push_back(tokens.subspan(begin, i - begin));
    begin = i + 1;
  }
  runs.push_back(tokens.subspan(begin));
  return runs;
}

std::optional<std::string> constant_of(SqlTokens tokens) {
  if (tokens.size() == 1 && tokens.front().kind == SqlToken::Kind::text) return tokens.front().unquoted();
  const auto text = text_of(tokens);
  const bool number = tokens.size() == 1 && tokens.front().kind == SqlToken::Kind::number;
  if (number || (!text.empty() && parameter_length(text) == text.size())) return std::string(text);
  return std::nullopt;
}

Partition equalities_in(SqlTokens condition, const Dialect& dialect) {
  Partition values;
  for (const SqlTokens part : split_tokens(condition, "and")) {
    const auto value =
        token_at_is(part, 1, {"="}) && part.front().is_name() ? constant_of(part.subspan(2)) : std::nullopt;
    if (!value || value->empty()) return {};
    values.push_back({part.front().name(dialect), *value});
  }
  return values;
}

std::optional<std::string> table_path_of(std::string_view sql, const Dialect& dialect) {
  std::string path;
  for (sql = trimmed(sql); !sql.empty();) {
    const char c = sql.front();
    std::size_t length = parameter_length(sql);
    if (c == '"' || c == '`') {
      length = sql.find(c, 1) + 1;
      if (length == 0) return std::nullopt;
    }
    if (length > 0) {
      path += sql.substr(0, length);
    } else if (const auto byte = static_cast<unsigned char>(c);
               std::isalnum(byte) != 0 || byte >= 0x80 || among({&c, 1}, "_ $ . [ - ]")) {
      path += dialect.folds_to_lowercase ? lowercase({&c, 1}) : std::string(1, c);
    } else {
      return std::nullopt;
    }
    sql.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return path.empty() ? std::nullopt : std::optional(path);
}

std::string without_clock(const std::string& sql, bool query, const JobValue& origin,
                          const Connector& connector, JobContext& job) {
  if (connector.address == Connector::Address::file)
    return sql;  // SQLite has no such literals; `check` warns
  const auto tokens = tokenize_sql(sql, connector.dialect);
  const auto is_where = [](const SqlToken& token) { return token.is("where"); };
  const SqlTokens filter(query ? std::ranges::find_if(tokens, is_where) : tokens.begin(), tokens.end());
  std::string result;
  const char* done = sql.data();
  for (std::size_t i = 0; i < filter.size(); ++i) {
    const auto [length, replacement] = clock_reading_at(filter.subspan(i));
    if (length == 0) continue;
    const auto written = text_of(filter.subspan(i, length));
    result.append(done, written.data()).append(replacement);
    done = written.data() + written.size();
    i += length - 1;
  }
  if (result.empty()) return sql;
  const std::string change =
      "the filter read the clock, which no rerun can repeat, so it now has the node's scheduled time";
  if (looks_back_whole_days(filter)) {
    job.note(origin, change + ". Set `schedule` to when the job ran");
  } else {
    job.decide(origin, change + ". See that one run a day, at its `schedule`, picks all the rows");
  }
  return result.append(done, sql.data() + sql.size());
}

}  // namespace daysync::datax
