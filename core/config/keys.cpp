#include "core/config/keys.hpp"

#include <algorithm>
#include <array>

namespace daysync {
namespace {

constexpr unsigned kind_bit(NodeKind kind) {
  return 1U << static_cast<unsigned>(kind);
}

constexpr unsigned for_incremental = kind_bit(NodeKind::incremental);
constexpr unsigned for_mirror = kind_bit(NodeKind::mirror);
constexpr unsigned for_merge = kind_bit(NodeKind::merge);
constexpr unsigned for_sql = kind_bit(NodeKind::sql);
constexpr unsigned for_shell = kind_bit(NodeKind::shell);
constexpr unsigned for_copies = kind_bit(NodeKind::full) | for_incremental | for_mirror;
constexpr unsigned for_writers = for_copies | for_merge | for_sql;
constexpr unsigned for_all = for_writers | for_shell;

struct NodeKey {
  std::string_view name;
  unsigned kinds;
  bool has_default = false;
};

constexpr auto node_key_table = std::to_array<NodeKey>({
    {"kind", for_all, true},
    {"from", for_copies | for_merge},
    {"to", for_copies | for_merge},
    {"exclude", for_copies},
    {"partition", for_copies | for_merge, true},
    {"query", for_copies},
    {"columns", for_copies},
    {"where", for_copies},
    {"cursor", for_incremental | for_mirror},
    {"first_run", for_incremental},
    {"key", for_copies | for_merge},
    {"version", for_merge},
    {"on_bad_value", for_copies, true},
    {"streams", kind_bit(NodeKind::full) | for_incremental, true},
    {"lifecycle", for_writers, true},
    {"checks", for_writers, true},
    {"connection", for_sql, true},
    {"sql", for_sql},
    {"file", for_sql},
    {"command", for_shell},
    {"params", for_all, true},
    {"reads", for_all},
    {"after", for_all},
    {"after_previous", for_all},
    {"wait_for", for_all, true},
    {"schedule", for_all, true},
    {"start", for_all, true},
    {"end", for_all, true},
    {"catch_up", for_all, true},
    {"recurrence", for_all, true},
    {"deadline", for_all, true},
    {"retries", for_all, true},
    {"retry_delay", for_all, true},
    {"timeout", for_all, true},
});

KeyList node_key_names(bool defaults_only) {
  KeyList names;
  for (const auto& key : node_key_table) {
    if (key.has_default || !defaults_only) names.emplace_back(key.name);
  }
  return names;
}

}  // namespace

const KeyList& top_level_keys() {
  static const KeyList keys{"timezone", "state_dir", "workers",     "retention", "include", "catch_up",
                            "params",   "defaults",  "connections", "alerts",    "nodes",   "web"};
  return keys;
}

const KeyList& included_file_keys() {
  static const KeyList keys{"catch_up", "params", "defaults", "connections", "nodes"};
  return keys;
}

const KeyList& connection_keys() {
  static const KeyList keys{"url",      "password_env", "password_file", "max_runs",
                            "max_rate", "timezone",     "tls",           "tls_ca"};
  return keys;
}

const KeyList& node_keys() {
  static const KeyList keys = node_key_names(false);
  return keys;
}

const KeyList& default_keys() {
  static const KeyList keys = node_key_names(true);
  return keys;
}

const KeyList& check_keys() {
  static const KeyList keys{"min_rows", "max_change", "not_null", "unique", "assert"};
  return keys;
}

const KeyList& wait_for_keys() {
  static const KeyList keys{"sql", "connection", "every", "timeout"};
  return keys;
}

const KeyList& alert_keys() {
  static const KeyList keys{"kind",   "url",        "url_env",     "url_file",
                            "secret", "secret_env", "secret_file", "command"};
  return keys;
}

const KeyList& alert_kind_names() {
  static const KeyList names{"webhook", "slack", "dingtalk", "feishu", "command"};
  return names;
}

const KeyList& web_keys() {
  static const KeyList keys{"listen", "hosts", "token_env", "token_file"};
  return keys;
}

const KeyList& kind_names() {
  static const KeyList names{"full", "incremental", "merge", "mirror", "sql", "shell"};
  return names;
}

const KeyList& recurrence_names() {
  static const KeyList names{"normal", "skip-execution", "dry-run", "paused"};
  return names;
}

bool kind_takes(NodeKind kind, std::string_view node_key) {
  return std::ranges::any_of(node_key_table, [&](const NodeKey& key) {
    return (key.kinds & kind_bit(kind)) != 0 && key.name == node_key;
  });
}

KeyList kinds_taking(std::string_view node_key) {
  KeyList names;
  for (std::size_t i = 0; i < kind_names().size(); ++i) {
    if (kind_takes(static_cast<NodeKind>(i), node_key)) names.push_back(kind_names()[i]);
  }
  return names;
}

}  // namespace daysync
