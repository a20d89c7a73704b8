#pragma once

#include <string>
#include <vector>

#include "daemon/import/job_context.hpp"

namespace daysync::datax {

struct Shard {
  Address address;
  std::vector<std::string> tables;   // as `from` spells them; none with a query
  std::vector<std::string> queries;  // as the job has them
};

// What a job reads.
struct Extract {
  std::vector<Shard> shards;
  std::string query;
  std::string where;
  std::string select_list;  // of the tables
  bool splits = false;      // it has a splitPk

  const Dialect& dialect() const { return shards.front().address.connector->dialect; }
};

// Throws JobError.
Extract read_extract(const Plugin& reader, JobContext& job);

// The entries of a plugin's `connection`, or else its parameters.
std::vector<const JobValue*> connections_of(const Plugin& plugin);

}  // namespace daysync::datax
