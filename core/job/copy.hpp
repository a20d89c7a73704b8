#pragma once

#include <span>
#include <vector>

#include "core/data/conformer.hpp"
#include "core/job/recipe.hpp"
#include "core/job/source_query.hpp"
#include "core/job/table_record.hpp"

// What is shared by all that read a source: `full`, `incremental`, `mirror` and `verify`.
namespace daysync {

// The columns that name a row: the node's key, else the source's, else that of a merge which reads the rows.
// Throws Error if a mirror has none.
std::vector<std::size_t> key_of_copy(const Work& work, const SourceQuery& query,
                                     std::span<const Column> columns);

// To be made before the source is opened, since it holds the read time.
Receipt receipt_of_copy(const Work& work, const Slice& slice, DateSpan span);
void describe_source(Receipt& receipt, const SourceQuery& query, const TableRecord& table);

Conformer conformer_of_copy(const Work& work, const SourceQuery& query, std::vector<Column> source,
                            std::vector<Column> target, std::vector<std::size_t> key);
void count_nulled_values(Receipt& receipt, const Conformer& conformer);

}  // namespace daysync
