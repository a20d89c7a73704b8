#include "core/config/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "core/config/limits.hpp"
#include "core/config/text_file.hpp"
#include "core/config/yaml_source.hpp"
#include "core/error.hpp"

namespace daysync {
namespace {

bool is_yaml_blank(char c) {
  return c == ' ' || c == '\t' || c == '\n';
}

// Builds the tree from yaml-cpp's events. A fault stops the parser with an Error, and is kept.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, const std::string& file, Problems& problems)
      : text_(text), file_(file), problems_(problems) {}

  YamlPointer root() const { return root_; }
  const YamlFault& fault() const { return fault_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp starts a document at any token that it cannot place, and may never get past it.
    if (mark.pos == document_.pos && ++restarts_ > 1)
      stop(explain_yaml_error(text_, mark.line + 1, "stray text"));
    document_ = mark;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(start(YamlValue::Kind::empty, mark), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      stop({mark.line + 1, "this alias is inside the anchor that it names", "a value cannot contain itself"});
    }
    charge(*found->second, mark.line + 1);
    attach(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    auto value = start(YamlValue::Kind::scalar, mark);
    value.text = text;
    value.bytes = text.size();
    if (find_non_text(text))
      stop({value.line, "an escape in this value gives a NUL or broken text", "remove it"});
    describe(value, after_properties(mark, tag));
    finish(std::move(value), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(YamlValue::Kind::list, mark, tag, anchor, style);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(YamlValue::Kind::map, mark, tag, anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    YamlValue value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool flow = false;
    int column = 0;
    YamlPointer key;                   // read, and waiting for its value
    std::map<std::string, int> lines;  // of the keys so far
    std::vector<YamlPointer> merged;
  };

  [[noreturn]] void stop(YamlFault fault) {
    fault_ = std::move(fault);
    refuse_setting(fault_.message, fault_.hint);
  }

  YamlValue start(YamlValue::Kind kind, const YAML::Mark& mark) const {
    YamlValue value;
    value.kind = kind;
    value.line = mark.line + 1;
    value.in_flow = !open_.empty() && open_.back().flow;
    return value;
  }

  [[noreturn]] void stop_at_tag(const YAML::Mark& mark) {
    stop({mark.line + 1, "YAML takes a value that begins with ! for a tag", "put the whole value in quotes"});
  }

  // Where a scalar's own text begins, after any anchor and standard tag.
  std::size_t after_properties(const YAML::Mark& mark, const std::string& tag) {
    auto at = static_cast<std::size_t>(mark.pos);
    while (at < text_.size() && (text_[at] == '&' || text_[at] == '!' || text_[at] == '#')) {
      if (text_[at] == '!' && tag != "tag:yaml.org,2002:str") stop_at_tag(mark);
      at = text_.find_first_not_of(" \t\n", text_.find_first_of(text_[at] == '#' ? "\n" : " \t\n", at));
    }
    return std::min(at, text_.size());
  }

  // Outside quotes, YAML changes only blanks, so counting the rest finds where a scalar ends.
  std::size_t end_of_unquoted(std::size_t begin, std::string_view value) const {
    auto left = value.size() - std::ranges::count_if(value, is_yaml_blank);
    auto end = std::min(begin, text_.size());
    for (; left > 0 && end < text_.size(); ++end) left -= is_yaml_blank(text_[end]) ? 0 : 1;
    return end;
  }

  std::size_t end_of_quoted(std::size_t begin, int line) {
    const auto end = end_of_yaml_quote(text_, begin);
    if (!end) stop(unclosed_quote_fault(line));
    // A line that is not indented under its key is the next key, swallowed.
    const auto quoted = text_.substr(begin, *end - begin);
    const bool under_key = !open_.empty() && !open_.back().flow;
    for (auto at = quoted.find('\n'); under_key && at != std::string_view::npos;
         at = quoted.find('\n', at + 1)) {
      const auto first = quoted.find_first_not_of(' ', at + 1);
      const bool closes = first + 1 == quoted.size();
      if (quoted[first] != '\n' && !closes && std::cmp_less_equal(first - at - 1, open_.back().column)) {
        stop(unclosed_quote_fault(line));
      }
    }
    return *end;
  }

  void describe(YamlValue& value, std::size_t begin) {
    if (begin == text_.size() || text_[begin] == '|') return;
    std::size_t end = 0;
    if (text_[begin] == '"' || text_[begin] == '\'') {
      end = end_of_quoted(begin, value.line);
    } else if (text_[begin] == '>') {
      begin = std::min(text_.find('\n', begin), text_.size());
      end = end_of_unquoted(begin, value.text);
    } else {
      value.plain = true;
      end = end_of_unquoted(begin, value.text);
      const auto next = text_.find_first_not_of(" \t", end);
      if (next != std::string_view::npos && text_[next] == '#') {
        value.comment = text_.substr(next, text_.find('\n', next) - next);
      }
    }
    const auto source = text_.substr(begin, end - begin);
    if (source.contains('\n')) value.unfolded = source;
  }

  void open(YamlValue::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    if (tag != "?" && !tag.starts_with("tag:yaml.org,2002:")) stop_at_tag(mark);
    if (open_.size() >= config_limits::nesting) stop(nesting_fault(mark.line + 1));
    const bool flow = style == YAML::EmitterStyle::Flow || (!open_.empty() && open_.back().flow);
    // An anchored collection's mark is the anchor's, which says nothing of how its keys are indented.
    const int column = anchor == YAML::NullAnchor || open_.empty() ? mark.column : open_.back().column;
    open_.push_back({.value = start(kind, mark), .anchor = anchor, .flow = flow, .column = column});
  }

  void close() {
    auto done = std::move(open_.back());
    open_.pop_back();
    for (const auto& source : done.merged) {
      for (const auto& entry : source->entries) {
        if (done.lines.try_emplace(entry.key, entry.line).second) done.value.entries.push_back(entry);
      }
    }
    publish(std::move(done.value), done.anchor);
  }

  void charge(const YamlValue& value, int line) {
    count_ += value.count;
    bytes_ += value.bytes;
    if (count_ > config_limits::values || bytes_ > config_limits::expanded_bytes) stop(size_fault(line));
    if (open_.size() + value.height > config_limits::nesting) stop(nesting_fault(line));
  }

  void finish(YamlValue value, YAML::anchor_t anchor) {
    charge(value, value.line);
    publish(std::move(value), anchor);
  }

  void publish(YamlValue value, YAML::anchor_t anchor) {
    const auto shared = std::make_shared<const YamlValue>(std::move(value));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = shared;
    attach(shared);
  }

  void attach(const YamlPointer& value) {
    if (open_.empty()) {
      set_root(value);
      return;
    }
    auto& parent = open_.back();
    parent.value.count += value->count;
    parent.value.bytes += value->bytes;
    parent.value.height = std::max(parent.value.height, value->height + 1);
    if (parent.value.kind == YamlValue::Kind::list) {
      parent.value.items.push_back(value);
    } else if (parent.key) {
      add_entry(parent, *std::exchange(parent.key, nullptr), value);
    } else {
      check_key(*value);
      parent.key = value;
    }
  }

  void set_root(const YamlPointer& value) {
    if (!root_ || root_->kind == YamlValue::Kind::empty) {
      root_ = value;
    } else if (value->kind != YamlValue::Kind::empty) {
      stop({document_.line + 1, "a second YAML document begins here",
            "remove any \"---\", indent top-level keys alike, and use include for more files"});
    }
  }

  void check_key(const YamlValue& key) {
    if (key.kind != YamlValue::Kind::scalar) {
      stop({key.line, "a key must be a name", "put quotes around null, ~ and anything in brackets"});
    }
    if (key.text.starts_with("\u00A0") || key.text.starts_with("\u3000")) {
      stop(explain_yaml_error(text_, key.line, "bad indentation"));
    }
  }

  void add_entry(Collection& map, const YamlValue& key, const YamlPointer& value) {
    if (key.plain && key.text == "<<") {
      for (const auto& source : value->kind == YamlValue::Kind::list ? value->items : std::vector{value}) {
        if (source->kind != YamlValue::Kind::map) {
          stop({key.line, "<< takes a map, or a list of maps", "write <<: *name, where &name marks a map"});
        }
        map.merged.push_back(source);
      }
    } else if (const auto [first, added] = map.lines.try_emplace(key.text, key.line); added) {
      map.value.entries.push_back({key.text, key.line, value});
    } else if (!map.flow || value->kind != YamlValue::Kind::empty) {  // else a piece of a value with commas
      problems_.add({file_, key.line}, fmt::format("the key {} is repeated", cited(key.text)),
                    fmt::format("it is also on line {}; remove or rename one", first->second));
    }
  }

  std::string_view text_;
  const std::string& file_;
  Problems& problems_;
  YAML::Mark document_ = YAML::Mark::null_mark();
  int restarts_ = 0;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, YamlPointer> anchors_;  // those whose value is complete
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  YamlPointer root_;
  YamlFault fault_;
};

}  // namespace

YamlPointer parse_yaml(std::string_view text, const std::string& file, Problems& problems) {
  auto fault = screen_yaml(text);
  if (!fault) {
    TreeBuilder builder(text, file, problems);
    try {
      std::istringstream stream{std::string(text)};
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(builder)) {
      }
      return builder.root() ? builder.root() : std::make_shared<const YamlValue>();
    } catch (const YAML::Exception& error) {
      fault = explain_yaml_error(text, error.mark.line + 1, error.msg);
    } catch (const Error&) {
      fault = builder.fault();
    }
  }
  problems.add({file, fault->line}, fault->message, fault->hint);
  return nullptr;
}

}  // namespace daysync
