#include "core/job/key_chunk.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "core/data/row_encoding.hpp"

namespace daysync {
namespace {

constexpr std::size_t most_condition_bytes = std::size_t{512} << 10U;

}  // namespace

KeyChunk::KeyChunk(const Work& work, Source& source, std::vector<Column> columns,
                   std::span<const Column> conformed)
    : source_(source), columns_(std::move(columns)), literals_(columns_.size()) {
  const Connection& from = work.connection(work.node().from);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    names_.push_back(from.connector->dialect.quote(columns_[i].name));
    to_source_.emplace_back(conformed[i].type, columns_[i].type, work.connection(work.node().to).zone,
                            from.zone);
  }
}

bool KeyChunk::add(std::span<const Value> key) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Converted own = to_source_[i].convert(key[i]);
    auto literal = own.failed() ? std::nullopt : source_.literal(own.value, columns_[i].type);
    if (!literal || literal->size() > most_condition_bytes) return false;
    literal_bytes_ += literal->size();
    literals_[i].push_back(*std::move(literal));
  }
  awaited_.insert(encoded(key));
  return true;
}

bool KeyChunk::is_long() const {
  return literal_bytes_ >= most_condition_bytes;
}

std::string KeyChunk::take_condition(bool indexed) {
  const auto literals = std::exchange(literals_, std::vector<std::vector<std::string>>(columns_.size()));
  literal_bytes_ = 0;
  std::vector<std::string> terms(columns_.size());
  if (!indexed || columns_.size() == 1) {
    for (std::size_t i = 0; i < terms.size(); ++i)
      terms[i] = fmt::format("{} IN ({})", names_[i], fmt::join(literals[i], ", "));
    return fmt::to_string(fmt::join(terms, " AND "));
  }
  // Not every engine serves (a, b) IN (...) from an index.
  std::vector<std::string> keys;
  for (std::size_t key = 0; key < literals.front().size(); ++key) {
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = names_[i] + " = " + literals[i][key];
    keys.push_back(fmt::format("({})", fmt::join(terms, " AND ")));
  }
  return fmt::to_string(fmt::join(keys, " OR "));
}

bool KeyChunk::tick_off(std::span<const Value> row) {
  return awaited_.erase(encoded(row)) > 0;
}

const std::string& KeyChunk::encoded(std::span<const Value> row) {
  encoded_.clear();
  append_encoded(encoded_, row.first(columns_.size()));
  return encoded_;
}

}  // namespace daysync
