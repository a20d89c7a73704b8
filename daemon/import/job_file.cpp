#include "daemon/import/job_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "core/config/limits.hpp"
#include "core/config/probe.hpp"
#include "core/config/problems.hpp"
#include "core/config/text_file.hpp"
#include "core/text.hpp"

namespace daysync::datax {
namespace {

// Spells a job as strict JSON in which every scalar is a string. Structure and escapes are the parser's
// business.
class Respelling {
 public:
  explicit Respelling(std::string_view text) : rest_(text) {
    while (!rest_.empty()) read_next();
    lines.push_back(line_);
  }

  std::string json;
  std::vector<int> lines;  // of each string and bracket, and then of the end

 private:
  void skip(std::size_t length) {
    const auto skipped = rest_.substr(0, length);
    line_ += static_cast<int>(std::ranges::count(skipped, '\n'));
    rest_.remove_prefix(skipped.size());
  }

  void begin_token(char first) {
    const bool closes = first == ']' || first == '}';
    if (std::exchange(comma_, false) && !closes && !json.ends_with('[') && !json.ends_with('{')) json += ',';
    if (lines.size() == most_job_values)
      throw JobError(line_,
                     fmt::format("the file has more than {} keys, values and brackets", most_job_values));
    lines.push_back(line_);
    json += first;
  }

  void read_next() {
    const char c = rest_.front();
    if (c == ' ' || c == '\t' || c == '\n' || c == ',' || c == ':') {
      comma_ = comma_ || c == ',';
      if (c == ':') json += c;
      skip(1);
    } else if (rest_.starts_with("//")) {
      skip(rest_.find('\n'));
    } else if (rest_.starts_with("/*")) {
      const auto end = rest_.find("*/", 2);
      if (end == std::string_view::npos) throw JobError(line_, "a comment opens here and is not closed");
      skip(end + 2);
    } else if (rest_.starts_with("{{") || rest_.starts_with("{%") || rest_.starts_with("<#") ||
               rest_.starts_with("#{")) {
      throw JobError(line_, "this is a template: import the jobs that it produces");
    } else if (std::string_view("[]{}").contains(c)) {
      begin_token(c);
      skip(1);
    } else if (c == '"' || c == '\'') {
      read_string(c);
    } else {
      read_word();
    }
  }

  void append(char c) {
    if (static_cast<unsigned char>(c) < ' ' || c == '"') {
      json += fmt::format("\\u{:04x}", int{c});
    } else {
      json += c;
    }
  }

  void read_string(char quote) {
    begin_token('"');
    std::size_t end = 1;
    for (; end < rest_.size() && rest_[end] != quote; ++end) {
      if (rest_[end] == '\\' && end + 1 < rest_.size()) {
        ++end;
        if (rest_[end] != '\'' && rest_[end] != '"') json += '\\';
      }
      append(rest_[end]);
    }
    if (end == rest_.size()) throw JobError(line_, "a quote on or before this line is not closed");
    if (find_non_text(rest_.substr(0, end)))
      throw JobError(line_, "this line is not UTF-8: save the file as UTF-8");
    json += '"';
    skip(end + 1);
  }

  void read_word() {
    const auto in_word = [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || among({&c, 1}, "_ $ . + -");
    };
    std::size_t end = 0;
    while (end < rest_.size() && in_word(rest_[end]))
      end += std::max<std::size_t>(1, parameter_length(rest_.substr(end)));
    if (end == 0) {
      throw JobError(line_,
                     static_cast<unsigned char>(rest_.front()) < 0x80
                         ? "this is not JSON: look for a stray character, or a quote that is not closed"
                         : "a full-width, curly or no-break character is outside quotes: retype it in ASCII");
    }
    begin_token('"');
    if (rest_.substr(0, end) != "null")
      std::ranges::for_each(rest_.substr(0, end), [&](char c) { append(c); });
    json += '"';
    skip(end);
  }

  std::string_view rest_;
  int line_ = 1;
  bool comma_ = false;  // read, and not yet written
};

class JobTreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit JobTreeBuilder(const std::vector<int>& lines) : lines_(lines) {}

  JobValue root() { return std::move(open_.front().children.front()); }

  bool key(string_t& name) override {
    key_line_ = lines_[next_++];
    key_ = name;
    return true;
  }
  bool string(string_t& text) override {
    open(JobValue::Kind::scalar);
    if (find_non_text(text)) throw JobError(open_.back().line, "an escape in this value gives a NUL");
    open_.back().scalar = text;
    return close();
  }
  bool start_object(std::size_t) override { return open(JobValue::Kind::map); }
  bool start_array(std::size_t) override { return open(JobValue::Kind::list); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    ++next_;
    return close();
  }

  // The parser's own message quotes the text, which may be a password.
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) override {
    const std::string_view cause = error.what();
    throw JobError(
        lines_[next_],
        cause.contains("- invalid string")
            ? "a backslash here begins no JSON escape: double it"
            : "this is not JSON: look for a missing comma, colon, quote or bracket on or before this line");
  }

  // Respelling leaves none of these.
  bool null() override { return false; }
  bool boolean(bool) override { return false; }
  bool number_integer(number_integer_t) override { return false; }
  bool number_unsigned(number_unsigned_t) override { return false; }
  bool number_float(number_float_t, const string_t&) override { return false; }
  bool binary(binary_t&) override { return false; }

 private:
  bool open(JobValue::Kind kind) {
    const int line = lines_[next_++];
    if (open_.size() > config_limits::nesting)
      throw JobError(line,
                     fmt::format("lists and maps are nested more than {} deep", config_limits::nesting));
    const bool keyed = open_.back().kind == JobValue::Kind::map;
    // An item's key is only for messages, and a long one is not copied whole for each.
    open_.push_back({.kind = kind,
                     .line = keyed ? key_line_ : line,
                     .key = keyed ? key_ : open_.back().key.substr(0, config_limits::name_bytes)});
    return true;
  }

  bool close() {
    JobValue done = std::move(open_.back());
    open_.pop_back();
    JobValue& parent = open_.back();
    if (parent.kind == JobValue::Kind::map && parent.children.size() == most_job_keys)
      throw JobError(done.line, fmt::format("a map has more than {} keys", most_job_keys));
    parent.children.push_back(std::move(done));
    return true;
  }

  const std::vector<int>& lines_;
  std::size_t next_ = 0;
  std::string key_;
  int key_line_ = 0;
  std::vector<JobValue> open_{JobValue{.kind = JobValue::Kind::list}};
};

const JobValue& missing_value() {
  static const JobValue missing;
  return missing;
}

}  // namespace

bool among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const auto first = words.substr(0, words.find(' '));
    if (first == word) return true;
    words.remove_prefix(std::min(first.size() + 1, words.size()));
  }
  return false;
}

bool JobValue::blank() const {
  return trimmed(scalar).empty() && std::ranges::all_of(children, &JobValue::blank);
}

const JobValue& JobValue::operator[](std::string_view name) const {
  if (kind != Kind::map) return missing_value();
  use = std::max(use, Use::opened);
  const auto found = std::ranges::find_if(std::views::reverse(children),
                                          [&](const auto& child) { return child.key == name; });
  return found == children.rend() ? missing_value() : *found;
}

const JobValue& JobValue::any(std::initializer_list<std::string_view> names) const {
  for (const auto name : names) {
    if (const auto& value = (*this)[name]; !value.blank()) return value;
  }
  return missing_value();
}

std::vector<const JobValue*> JobValue::items() const {
  if (blank()) return {};
  if (kind != Kind::list) return {this};
  use = std::max(use, Use::opened);
  std::vector<const JobValue*> result;
  for (const auto& child : children) {
    if (!child.blank()) result.push_back(&child);
  }
  return result;
}

std::string JobValue::text() const {
  if (kind != Kind::scalar && !blank()) throw JobError(line, cited(key) + " must be text");
  dismiss();
  return std::string(trimmed(scalar));
}

bool JobValue::is_true() const {
  return among(lowercase(text()), "true 1");
}

void JobValue::dismiss(std::string_view names) const {
  if (kind != Kind::map) return;
  use = std::max(use, Use::opened);
  for (const auto& child : children) {
    if (among(child.key, names)) child.dismiss();
  }
}

void JobValue::each_unused(const std::function<void(const JobValue&, bool)>& visit) const {
  std::set<std::string_view> later;
  for (const auto& child : children | std::views::reverse) {
    const bool repeated = kind == Kind::map && !later.insert(child.key).second;
    if (child.use == Use::opened) child.each_unused(visit);
    if (child.use == Use::none && !child.blank()) visit(child, repeated);
  }
}

JobValue parse_job_file(std::string_view text) {
  const Respelling strict(text);
  if (strict.json.empty()) throw JobError(1, "the file is empty");
  JobTreeBuilder builder(strict.lines);
  nlohmann::json::sax_parse(strict.json, &builder);
  return builder.root();
}

}  // namespace daysync::datax
