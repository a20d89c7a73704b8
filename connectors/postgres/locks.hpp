#pragma once

#include <chrono>
#include <functional>
#include <span>

#include "connectors/postgres/session.hpp"
#include "core/data/slice.hpp"

// Advisory locks, which bind only daysync's own sessions. Every name here has its schema.
namespace daysync::postgres {

// Until unlock_all(): each slice alone, and shared, the table and partitions that contain it.
void lock_slices(Session& session, std::span<const Slice> slices);
// Marks a staging table as in use, until unlock_all().
void own_staging(Session& session, const TableName& staging);
void unlock_all(Session& session) noexcept;

// Drops the staging tables that nobody owns.
void sweep_staging(Session& session);

// Until the transaction ends: the right to create or alter a table, a schema (with no `name`) or the ledger.
void lock_structure(Session& session, const TableName& object);

// Runs `change` on `table` in a transaction or savepoint, under lock_structure(). While it waits for a
// table's lock, new readers queue behind it, so it soon gives way and tries again, for as long as `patience`.
void change_briefly(Session& session, const TableName& table, std::chrono::seconds patience,
                    const std::function<void()>& change);

}  // namespace daysync::postgres
