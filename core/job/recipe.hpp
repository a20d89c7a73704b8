#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/engine/warehouse.hpp"
#include "core/job/job.hpp"

namespace daysync {

// What every recipe works with. It starts with the slices that it writes locked.
struct Work {
  const Job& job;
  JobHost& host;
  Warehouse& warehouse;
  mutable std::shared_ptr<Source> shards{};

  const Node& node() const { return job.node; }
  const Connection& connection(const TableRef& table) const {
    return job.config.connections.at(table.connection);
  }
  // Connects on first use. A node's shards are one source.
  Source& source() const;
  // Of any node that shares this warehouse, expanded for a date and resolved.
  Slice slice_of(const Node& owner, const TableRef& table, BizDate date) const;
  Slice target() const { return slice_of(node(), node().to, job.date); }
  // With all that is known before any row is read.
  Receipt new_receipt(Receipt::Action action, const Slice& slice) const;
  // Judges the node's checks first, whose messages name a row by `key`.
  Outcome publish(Draft& draft, const DraftPlan& plan, const std::vector<std::string>& key,
                  Receipt receipt) const;
};

// Connects to the node's warehouse.
Work begin_work(const Job& job, JobHost& host);
// A shell node's, with the shell's own variables left alone.
std::string command_of(const Job& job);

Outcome run_copy(const Work& work);
Outcome run_mirror(const Work& work);
Outcome run_merge(const Work& work);
Outcome run_script(const Work& work);

// The success that these committed receipts stand for.
Outcome success_of(std::vector<Receipt> receipts);

std::vector<Column> selected(std::span<const Column> columns, std::span<const std::size_t> positions);
// `first`, and then the other positions below `width`.
std::vector<std::size_t> leading_with(std::vector<std::size_t> first, std::size_t width);

}  // namespace daysync
