#include "connectors/postgres/locks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "connectors/postgres/names.hpp"
#include "connectors/postgres/transaction.hpp"
#include "core/text.hpp"

namespace daysync::postgres {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds first_lock_wait{100};
// Just over the default deadlock_timeout, after which the server cancels an autovacuum that is in the way.
constexpr milliseconds longest_lock_wait{1200};
constexpr milliseconds longest_lock_pause{5000};

constexpr const char* select_staging = R"(
SELECT n.nspname, c.relname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.relname ~ $1 AND c.relkind = 'r' AND NOT c.relispartition AND pg_has_role(c.relowner, 'USAGE'))";

std::string lock_key(std::string_view purpose, const Slice& slice) {
  const std::string name =
      fmt::format("daysync {} {} {}", purpose, quote(slice.table), to_string(slice.partition));
  return std::to_string(static_cast<std::int64_t>(stable_hash(name)));
}

void set_lock_timeout(Session& session, milliseconds timeout) {
  session.run(fmt::format("SET LOCAL lock_timeout = {}", timeout.count()));
}

void drop_unless_owned(Session& session, const TableName& staging) {
  Transaction transaction(session);
  if (!session.run("SELECT pg_try_advisory_xact_lock($1)", {lock_key("staging", {staging})}).flag()) return;
  set_lock_timeout(session, longest_lock_wait);
  session.execute("DROP TABLE IF EXISTS " + quote(staging));
  transaction.commit();
}

}  // namespace

void lock_slices(Session& session, std::span<const Slice> slices) {
  std::map<std::string, bool> exclusive;  // sorted, so that all sessions lock in one order
  for (Slice slice : slices) {
    exclusive[lock_key("slice", slice)] = true;
    while (!slice.partition.empty()) {
      slice.partition.pop_back();
      exclusive.try_emplace(lock_key("slice", slice), false);
    }
  }
  for (const auto& [key, alone] : exclusive) {
    session.run(alone ? "SELECT pg_advisory_lock($1)" : "SELECT pg_advisory_lock_shared($1)", {key});
  }
}

void own_staging(Session& session, const TableName& staging) {
  session.run("SELECT pg_advisory_lock($1)", {lock_key("staging", {staging})});
}

void unlock_all(Session& session) noexcept {
  session.clean_up("SELECT pg_catalog.pg_advisory_unlock_all()");
}

void sweep_staging(Session& session) {
  const Result found = session.run(select_staging, {fmt::format("^{}[0-9a-f]{{12}}$", staging_prefix)});
  for (int row = 0; row < found.size(); ++row) {
    try {
      drop_unless_owned(session, {found.text(row, 0), found.text(row, 1)});
    } catch (const Error& error) {
      // One that somebody reads or depends on is left for a later run, and must not stop this one.
      if (error.retryable() && session.last_sqlstate() != "55P03") throw;
      session.log(fmt::format("-- {}", error.what()));
    }
  }
}

void lock_structure(Session& session, const TableName& object) {
  // A table brings an array type named after its start, so long names that begin alike race for that name.
  constexpr std::size_t telling_bytes = longest_name - 7;
  const TableName start{object.schema, object.name.substr(0, telling_bytes)};
  session.run("SELECT pg_advisory_xact_lock($1)", {lock_key("structure", {start})});
}

void change_briefly(Session& session, const TableName& table, std::chrono::seconds patience,
                    const std::function<void()>& change) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (milliseconds step = first_lock_wait;; step = std::min(step * 2, longest_lock_pause)) {
    try {
      Transaction attempt(session);
      lock_structure(session, table);
      set_lock_timeout(session, std::min(step, longest_lock_wait));
      change();
      set_lock_timeout(session, {});
      attempt.commit();
      return;
    } catch (const Error&) {
      if (session.last_sqlstate() != "55P03" && session.last_sqlstate() != "40P01") throw;
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      throw session.error(
          ErrorCode::unavailable,
          fmt::format("other sessions kept {} locked for {} s, so nothing was published", table.text(),
                      patience.count()),
          "end the long query or open transaction on it, or raise lock_wait in the connection's URL");
    }
    session.log(fmt::format("-- {} is locked by another session; trying again", table.text()));
    // On the server, so that interrupt() ends it.
    session.run("SELECT pg_sleep($1 / 1000.0)", {std::to_string(step.count())});
  }
}

}  // namespace daysync::postgres
