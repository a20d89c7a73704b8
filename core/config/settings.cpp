#include "core/config/settings.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "core/config/scalars.hpp"
#include "core/config/table_path.hpp"
#include "core/config/wait_for.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

void read_params(Fields& fields, Params& params) {
  fields.read_entries("params", [&](const YamlEntry& entry) {
    const auto& value = *entry.value;
    if (entry.key.empty() || entry.key.find_first_of("${}<> \t\n") != std::string::npos) {
      refuse_setting(cited(entry.key) + " cannot name a parameter",
                     "write the name alone, as in \"region: eu\"");
    }
    params[entry.key] =
        value.kind == YamlValue::Kind::scalar && trimmed(value.text).empty() ? value.text : sql_of(value);
  });
}

void read_catch_up(Fields& fields, Node& node) {
  fields.read_text("catch_up", [&](const auto& text) { node.catch_up = parse_days(text, 0); });
}

std::optional<std::chrono::seconds> parse_deadline(std::string_view text) {
  if (as_keyword(text) == "none") return std::nullopt;
  try {
    // A schedule would also take days, and words around the time.
    if (trimmed(text).find_first_not_of("0123456789:") == std::string::npos) {
      return Schedule::parse(text).time_of_day;
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::config) throw;
  }
  refuse_setting(cited(text) + " is not a time from 00:00 to 23:59:59",
                 R"(write "07:00", on the 24-hour clock, or "none")");
}

void read_timing(Fields& fields, Node& node) {
  fields.read_text("schedule", [&](const auto& text) {
    auto schedule = Schedule::parse(text);
    if (schedule.once() || schedule.manual()) schedule.time_of_day = node.schedule.time_of_day;
    node.schedule = schedule;
  });
  fields.read_text("start", [&](const auto& text) { node.start = parse_date_setting(text); });
  fields.read_text("end", [&](const auto& text) { node.end = parse_date_setting(text); });
  if (node.start && node.end && *node.end < *node.start && (fields.has("start") || fields.has("end"))) {
    fields.report(fields.has("end") ? "end" : "start", "end is before start, so no date would run",
                  "correct one of them");
  }
  read_catch_up(fields, node);
  fields.read_text("recurrence", [&](const auto& text) {
    node.recurrence = static_cast<Recurrence>(parse_choice(text, recurrence_names()));
  });
  fields.read_text("deadline", [&](const auto& text) { node.deadline = parse_deadline(text); });
  fields.read_text("retries",
                   [&](const auto& text) { node.retries = static_cast<int>(parse_count(text, 0, 1000)); });
  fields.read_text("retry_delay", [&](const auto& text) { node.retry_delay = parse_duration(text); });
  fields.read_text("timeout", [&](const auto& text) {
    node.timeout = parse_duration(text);
    if (node.timeout.count() == 0)
      refuse_setting("no run could finish in no time", "give a duration, up to 365d");
  });
}

void read_partition(Fields& fields, Partition& partition) {
  constexpr std::size_t most_columns = 16;
  if (fields.has("partition")) partition.clear();
  const auto add = [&](const PartitionValue& part) {
    if (partition.size() == most_columns) refuse_setting("there are more than 16 columns", "use fewer");
    if (part.column.contains("${"))
      refuse_setting("a column's name cannot hold a parameter", "write the name out");
    if (std::ranges::any_of(
            partition, [&](const auto& other) { return equal_ignoring_case(other.column, part.column); })) {
      refuse_setting(cited(part.column) + " is given twice",
                     "a node writes one partition a date; remove one");
    }
    partition.push_back(part);
  };
  fields.read_items("partition", [&](const YamlValue& item) {
    for (const auto& entry : item.entries) add({entry.key, text_of(*entry.value)});
    if (item.kind != YamlValue::Kind::map) std::ranges::for_each(parse_partition(text_of(item)), add);
  });
}

Checks read_checks(Fields& fields) {
  Checks checks;
  fields.read_text("min_rows", [&](const auto& text) {
    checks.min_rows = parse_count(text, 0, std::numeric_limits<std::int64_t>::max());
  });
  fields.read_text("max_change", [&](const auto& text) { checks.max_change = parse_percentage(text); });
  fields.read("not_null", [&](const auto& value) { checks.not_null = names_of(value); });
  fields.read_items("unique", [&](const auto& item) {
    auto columns = names_of(item);
    if (columns.empty())
      refuse_setting("a list of columns is empty", "name the columns that are unique together");
    checks.unique.push_back(std::move(columns));
  });
  fields.read_items("assert", [&](const auto& item) { checks.assertions.push_back(sql_of(item)); });
  return checks;
}

}  // namespace

void read_file_settings(Fields& top, const ConnectionReader& connections, Settings& settings) {
  read_params(top, settings.node.params);
  read_catch_up(top, settings.node);
  if (top.failed("params")) settings.unreadable.emplace_back("params");
  top.read("defaults", expect_map);
  if (top.failed("defaults")) settings.unreadable = default_keys();
  top.read_map("defaults", default_keys(), [&](Fields& defaults) {
    read_kind(defaults, settings);
    read_settings(defaults, connections, settings.node);
    std::ranges::copy_if(default_keys(), std::back_inserter(settings.unreadable),
                         [&](const auto& key) { return defaults.failed(key); });
  });
}

void read_kind(Fields& fields, Settings& settings) {
  if (fields.has("kind")) settings.kind.reset();
  fields.read_text("kind", [&](const auto& text) {
    settings.kind = static_cast<NodeKind>(parse_choice(text, kind_names()));
  });
}

void read_settings(Fields& fields, const ConnectionReader& connections, Node& node) {
  read_params(fields, node.params);
  read_timing(fields, node);
  read_wait_for(fields, connections, node);
  read_partition(fields, node.to.slice.partition);
  fields.read_text("connection", [&](const auto& name) {
    if (connections.find(name) == nullptr) fields.give_up("connection");
    node.to.connection = name;
  });
  fields.read_text("lifecycle", [&](const auto& text) { node.lifecycle = parse_days_or_forever(text); });
  fields.read_text("on_bad_value", [&](const auto& text) {
    node.on_bad_value =
        parse_choice(text, KeyList{"fail", "set-null"}) == 0 ? OnBadValue::fail : OnBadValue::set_null;
  });
  fields.read_text("streams",
                   [&](const auto& text) { node.streams = static_cast<int>(parse_count(text, 1, 32)); });
  fields.read_map("checks", check_keys(), [&](Fields& checks) { node.checks = read_checks(checks); });
}

}  // namespace daysync
