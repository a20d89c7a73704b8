#include "readers.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/error.hpp"

namespace daysync::testing {
namespace {

constexpr const char* no_rows = "no rows";

std::string sums_of(const Slices& slices, const std::string& slice) {
  const auto found = slices.find(slice);
  if (found == slices.end()) return no_rows;
  std::int64_t sum = 0;
  for (const Item& item : found->second) sum += item.id * item.qty;
  return fmt::format("{} rows that sum to {}", found->second.size(), sum);
}

}  // namespace

Readers::Readers(const Site& warehouse, const Recipe& recipe)
    : warehouse_(warehouse),
      recipe_(recipe),
      select_(
          fmt::format("select cast({} as text), count(*), cast(sum(cast(id as bigint) * qty) as text) from t "
                      "group by 1",
                      recipe.partitioned ? "ds" : "''")) {
  if (recipe.effect == Recipe::Effect::command) return;
  for (const auto& [manner, name] :
       {std::pair(Manner::simple, "simple"), std::pair(Manner::prepared, "prepared"),
        std::pair(Manner::short_snapshot, "in an earlier snapshot"),
        std::pair(Manner::long_snapshot, "in a snapshot from before the run")}) {
    readers_.push_back(
        {manner, fmt::format("{}, {}", to_string(warehouse.traits().engine), name), warehouse.connect()});
  }
}

Readers::~Readers() {
  stop();
}

void Readers::start(const Model& model, const Act& act) {
  allowed_.clear();
  for (const auto& [slice, items] : model.after()) {
    allowed_[slice] = {sums_of(model.before(), slice), sums_of(model.after(), slice)};
    if (recipe_.expires && slice < act.date) allowed_[slice].insert(no_rows);
  }
  stopping_ = false;
  for (const Reader& reader : readers_) {
    begin(reader);
    threads_.emplace_back([this, &reader] { keep_reading(reader); });
  }
}

Problems Readers::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  stopped_.notify_all();
  threads_.clear();
  const auto problems = std::exchange(problems_, {});
  return {problems.begin(), problems.end()};
}

ReadCounts Readers::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

void Readers::keep_reading(const Reader& reader) {
  for (bool more = true; more;) {
    more = pause(reader);
    try {
      judge(reader, read(reader));
    } catch (const Error& error) {
      if (!error.retryable()) complain(reader, error.what());
    }
    if (more) begin(reader);
  }
}

void Readers::begin(const Reader& reader) const {
  if (reader.manner == Manner::simple || reader.manner == Manner::prepared) return;
  // The first try may only find that the connection was lost. If the second fails, so will the read.
  for (int tries = 0; tries < 2; ++tries) {
    try {
      reader.client->query(warehouse_.traits().begin_snapshot);
      return;
    } catch (const Error&) {
      continue;
    }
  }
}

TextRows Readers::read(const Reader& reader) const {
  TextRows rows;
  std::optional<Error> failure;
  try {
    rows = reader.manner == Manner::prepared ? reader.client->query_prepared(select_)
                                             : reader.client->query(select_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::schema) failure = error;
  }
  if (reader.manner == Manner::short_snapshot || reader.manner == Manner::long_snapshot)
    reader.client->query("rollback");
  if (failure) throw Error(*failure);
  return rows;
}

void Readers::judge(const Reader& reader, const TextRows& rows) {
  std::map<std::string, std::string> seen;
  for (const auto& [slice, sums] : allowed_) seen[slice] = no_rows;
  for (const TextRow& row : rows) {
    seen[row[0].value_or("NULL")] =
        fmt::format("{} rows that sum to {}", row[1].value_or("NULL"), row[2].value_or("NULL"));
  }
  for (const auto& [slice, sums] : seen) {
    if (!allowed_.contains(slice) || !allowed_.at(slice).contains(sums))
      complain(reader, fmt::format("t/{} with {}", slice, sums));
  }
  const std::scoped_lock lock(mutex_);
  ++counts_[reader.name];
}

bool Readers::pause(const Reader& reader) {
  std::unique_lock lock(mutex_);
  const auto stopping = [this] { return stopping_; };
  if (reader.manner == Manner::long_snapshot) stopped_.wait(lock, stopping);
  return !stopped_.wait_for(lock, std::chrono::milliseconds(15), stopping);
}

void Readers::complain(const Reader& reader, const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  problems_.insert(fmt::format("a reader ({}) saw {}", reader.name, problem));
}

}  // namespace daysync::testing
