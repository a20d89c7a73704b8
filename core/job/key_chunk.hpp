#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/data/value_converter.hpp"
#include "core/engine/source.hpp"
#include "core/job/recipe.hpp"

namespace daysync {

// The keys whose rows one statement asks a source for. Keys are given as they are after conforming.
class KeyChunk {
 public:
  // `columns` and `conformed` are the key's, in the source and in the target.
  KeyChunk(const Work& work, Source& source, std::vector<Column> columns, std::span<const Column> conformed);

  // False if the source cannot be asked for it.
  bool add(std::span<const Value> key);
  // Whether the condition is as long as any server is sure to accept.
  bool is_long() const;
  // For the keys added since the last call, and maybe other rows. With no index it is looser, but quick to
  // test.
  std::string take_condition(bool indexed);
  // Whether the row begins with exactly a key that is awaited, which then no longer is.
  bool tick_off(std::span<const Value> row);
  std::int64_t size() const { return std::ssize(awaited_); }

 private:
  const std::string& encoded(std::span<const Value> row);

  Source& source_;
  std::vector<Column> columns_;
  std::vector<std::string> names_;  // as SQL
  std::vector<ValueConverter> to_source_;
  std::vector<std::vector<std::string>> literals_;  // by column
  std::size_t literal_bytes_ = 0;
  std::unordered_set<std::string> awaited_;
  std::string encoded_;
};

}  // namespace daysync
