#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace daysync::mysql {

class Session;

// Turns the text of one character set into UTF-8.
class Charset {
 public:
  explicit Charset(std::string name) : name_(std::move(name)) {}
  virtual ~Charset() = default;

  const std::string& name() const { return name_; }
  // None if some of the bytes are no character. The text lasts until the next call, and no longer than
  // `bytes`.
  virtual std::optional<std::string_view> to_utf8(std::string_view bytes) = 0;

 private:
  std::string name_;
};

// The character sets that a session's results have used, by the number of a collation.
class Charsets {
 public:
  // Asks the server unless it is known already, so no result may be open.
  void learn(Session& session, unsigned collation);
  bool knows(unsigned collation) const { return by_collation_.contains(collation); }
  // Null if the text is UTF-8 as it is.
  Charset* at(unsigned collation) const { return by_collation_.at(collation); }

 private:
  std::map<std::string, std::unique_ptr<Charset>> by_name_;
  std::map<unsigned, Charset*> by_collation_;
};

}  // namespace daysync::mysql
