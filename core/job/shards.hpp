#pragma once

#include <memory>

#include "core/engine/source.hpp"
#include "core/job/job.hpp"

namespace daysync {

// A node's shards as one table, which has the name of its `from`. A SELECT goes to each shard in turn, with
// the shard's name in place of that one, so it must not sum up or order rows across them. Each column has a
// type that holds every shard's. Errors name the shard.
std::unique_ptr<Source> open_shards(const Job& job, JobHost& host);

}  // namespace daysync
