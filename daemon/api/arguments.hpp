#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.hpp"
#include "daemon/json.hpp"

namespace daysync {

// A request's arguments. Those of a query string are all text, so text is taken for numbers and flags too.
// Whatever is wrong with them throws Error(usage).
class Arguments {
 public:
  Arguments(const Json& object, const Config& config, std::initializer_list<std::string> known);

  bool flag(const char* name, bool otherwise = false) const;
  std::optional<std::string> text(const char* name) const;
  std::optional<std::int64_t> number(const char* name, std::int64_t least, std::int64_t most) const;
  std::optional<BizDate> date(const char* name) const;
  BizDate yesterday() const;

  // `nodes`, one word or a list, without repeats. A pattern stands for the nodes that it matches, and must
  // match some.
  std::vector<std::string> names() const;
  // The same, if the configuration has them all.
  std::vector<std::string> nodes() const;
  std::vector<std::string> some_nodes() const;
  std::string one_node() const;
  // Those of them that were written out. Only these are taken against their recurrence, or by force.
  std::set<std::string> named() const;

 private:
  const Json* find(const char* name) const;
  std::vector<std::string> node_words() const;

  const Json& object_;
  const Config& config_;
};

}  // namespace daysync
