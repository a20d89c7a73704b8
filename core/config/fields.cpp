#include "core/config/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/config/scalars.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

constexpr std::string_view block_hint = "write the value on lines of its own, after \"key: |\"";

bool ends_inside_quotes(std::string_view text) {
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && quote != '\'') {
      ++i;
    } else if (quote == 0 && (text[i] == '\'' || text[i] == '"' || text[i] == '`')) {
      quote = text[i];
    } else if (text[i] == quote) {
      quote = 0;
    }
  }
  return quote != 0;
}

// Whether a line with `marker` on it is longer in the value than it was typed, so that what was the next line
// is now part of a comment.
bool joins_comment(const YamlValue& value, std::string_view marker) {
  std::string_view typed = value.unfolded;
  std::string_view joined = value.text;
  std::size_t quotes = 0;
  while (true) {
    const auto in_typed = typed.find(marker);
    const auto in_joined = joined.find(marker);
    if (in_typed == std::string_view::npos || in_joined == std::string_view::npos) return false;
    quotes += std::ranges::count(joined.substr(0, in_joined), '\'');
    typed.remove_prefix(in_typed + marker.size());
    joined.remove_prefix(in_joined + marker.size());
    if (quotes % 2 != 0) continue;
    const auto typed_rest = typed.substr(0, typed.find('\n'));
    const auto joined_rest = joined.substr(0, joined.find('\n'));
    if (trimmed(joined_rest).size() > trimmed(typed_rest).size()) return true;
    typed.remove_prefix(typed_rest.size());
    joined.remove_prefix(joined_rest.size());
  }
}

void refuse_cut_or_joined(const YamlValue& value, std::string_view comment_marker) {
  const auto& comment = value.comment;
  const bool json_operator = comment.starts_with("#>") || comment.starts_with("#- '");
  if (!comment.empty() &&
      (json_operator || (ends_inside_quotes(value.text) && !ends_inside_quotes(value.text + comment)))) {
    refuse_setting("YAML takes \" #\" for the start of a comment, which cuts this value short",
                   std::string(block_hint));
  }
  if (joins_comment(value, comment_marker)) {
    refuse_setting(fmt::format("YAML joins these lines, so the {} comment would swallow the next one",
                               trimmed(comment_marker)),
                   std::string(block_hint));
  }
}

}  // namespace

void Fields::allow_only(const KeyList& keys, std::string_view owner) {
  for (const auto& entry : map_->entries) {
    if (problems_->full()) return;
    if (std::ranges::find(keys, entry.key) == keys.end()) report_unknown(entry, keys, owner);
  }
}

void Fields::report_unknown(const YamlEntry& entry, const KeyList& keys, std::string_view owner) {
  const Place at{file_->name, entry.line};
  if (entry.value->kind == YamlValue::Kind::empty && entry.value->in_flow) {
    // The rest of a value that a comma has cut, which may be a password.
    problems_->add(at, "a key inside {...} has no value",
                   "put quotes around a value that holds a comma, and a space after each colon");
    failed_.insert(keys.begin(), keys.end());
    return;
  }
  const auto hint = suggest_or_list(entry.key, keys);
  problems_->add(at, fmt::format("unknown key {} in {}", cited(entry.key), owner), hint);
  failed_.insert(entry.key);
  for (const auto& key : keys) {
    if (find(key) == nullptr && hint == did_you_mean(key, {&key, 1})) failed_.insert(key);
  }
}

const YamlEntry* Fields::find(std::string_view key) const {
  const auto found = std::ranges::find(map_->entries, key, &YamlEntry::key);
  return found == map_->entries.end() ? nullptr : &*found;
}

Place Fields::place(std::string_view key) const {
  const auto* entry = find(key);
  return {file_->name, entry != nullptr ? entry->line : line_};
}

void Fields::guard(std::string_view key, int line, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    problems_->add(
        {file_->name, line}, fmt::format("{}: {}", key, error.what()),
        error.hint().empty() ? "correct the value; docs/configuration.md describes each key" : error.hint());
    failed_.emplace(key);
  }
}

bool Fields::attempt(std::string_view key, const std::function<void()>& step) {
  const auto* entry = find(key);
  if (!failed(key)) guard(key, entry != nullptr ? entry->line : line_, step);
  return !failed(key);
}

void Fields::report(std::string_view key, std::string message, std::string hint) {
  if (failed_.emplace(key).second) problems_->add(place(key), std::move(message), std::move(hint));
}

void Fields::read(std::string_view key, const Reader& reader) {
  if (const auto* entry = find(key)) attempt(key, [&] { reader(*entry->value); });
}

void Fields::read_text(std::string_view key, const TextReader& reader) {
  read(key, [&](const YamlValue& value) { reader(text_of(value)); });
}

void Fields::read_items(std::string_view key, const Reader& reader) {
  read(key, [&](const YamlValue& value) {
    if (value.kind != YamlValue::Kind::list) reader(value);
    for (const auto& item : value.items) {
      // An empty item has the line of whatever follows it.
      const int line = item->kind == YamlValue::Kind::empty ? place(key).line : item->line;
      if (!problems_->full()) guard(key, line, [&] { reader(*item); });
    }
  });
}

void Fields::read_entries(std::string_view key, const std::function<void(const YamlEntry&)>& reader) {
  read(key, [&](const YamlValue& value) {
    expect_map(value);
    for (const auto& entry : value.entries) {
      if (!problems_->full()) guard(key, entry.line, [&] { reader(entry); });
    }
  });
}

void Fields::read_map(std::string_view key, const KeyList& keys, const std::function<void(Fields&)>& reader) {
  read(key, [&](const YamlValue& value) {
    expect_map(value);
    Fields inner(value, place(key).line, *file_, *problems_);
    inner.allow_only(keys, key);
    reader(inner);
    if (!inner.sound()) give_up(key);
  });
}

void expect_map(const YamlValue& value) {
  if (value.kind == YamlValue::Kind::list) {
    refuse_setting("expected keys and values, not a list", "write \"name: ...\" with no \"-\" before it");
  }
  if (value.kind == YamlValue::Kind::scalar) {
    refuse_setting("expected keys and values, not text",
                   "write each as \"key: value\", with a plain colon and a space");
  }
}

const std::string& text_of(const YamlValue& value) {
  if (value.kind == YamlValue::Kind::list || value.kind == YamlValue::Kind::map) {
    refuse_setting(
        fmt::format("expected one value, not a {}", value.kind == YamlValue::Kind::list ? "list" : "map"),
        "put quotes around text that begins with a bracket or holds \": \"");
  }
  if (trimmed(value.text).empty()) {
    refuse_setting("the value is empty",
                   "give a value or remove the key; null, ~ and text that begins with # need quotes");
  }
  return value.text;
}

std::string sql_of(const YamlValue& value) {
  const auto& text = text_of(value);
  refuse_cut_or_joined(value, "--");
  if (value.in_flow && value.plain && std::ranges::count(text, '(') > std::ranges::count(text, ')')) {
    refuse_setting("inside [...] or {...}, a comma ends the value", "put quotes around the whole value");
  }
  return text;
}

std::string command_of(const YamlValue& value) {
  const auto& text = text_of(value);
  refuse_cut_or_joined(value, " #");
  return text;
}

std::vector<std::string> names_of(const YamlValue& value) {
  if (value.kind != YamlValue::Kind::list) {
    const auto& name = text_of(value);
    if (name.contains(',')) {
      refuse_setting(cited(name) + " would be one name with a comma in it",
                     "write a list in brackets, like [a, b]");
    }
    return {name};
  }
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const auto& item : value.items) {
    if (!seen.insert(text_of(*item)).second)
      refuse_setting(cited(item->text) + " is listed twice", "remove one");
    names.push_back(item->text);
  }
  return names;
}

}  // namespace daysync
