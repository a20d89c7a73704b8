#include "core/job/mirror_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/data/value_text.hpp"
#include "core/error.hpp"
#include "core/job/key_chunk.hpp"
#include "core/job/target_fit.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync {
namespace {

// Looking a row up costs about as much as reading this many in a scan.
constexpr std::int64_t rows_per_look_up = 5;
constexpr std::int64_t indexed_chunk_keys = 500;
// With no index that we know of, each chunk may be a scan on the server.
constexpr std::int64_t unindexed_chunk_keys = 10'000;
constexpr std::int64_t most_unindexed_chunks = 5;

}  // namespace

MirrorSource::MirrorSource(const Work& work, const TableRecord& table, const Slice& slice,
                           const SourceQuery& query, Source& source, bool by_cursor)
    : work_(work),
      query_(query),
      source_(source),
      columns_(open(by_cursor)),
      key_(key_of_copy(work, query, columns_)),
      plan_(plan_draft(work, table, slice, columns_)),
      conformer_(new_conformer()),
      order_(key_) {
  plan_.key = names_of(selected(plan_.columns, key_));
  if (!work.node().cursor.empty()) {
    order_.push_back(require_column(columns_, work.node().cursor, "cursor", query.origin()));
  }
  order_ = leading_with(order_, columns_.size());
  if (!unread_ && order_.size() > key_.size() + 1) cursor_ = order_[key_.size()];
}

std::vector<Column> MirrorSource::open(bool by_cursor) {
  if (by_cursor) {
    const auto probe = source_.read(query_.select_among("*", "LIMIT 0"));
    for (RowBatch rows; probe->next(rows);) {
    }
    // A loosely typed source may need to see the values of such a column to say more.
    const auto untyped = [](const Column& column) { return column.type.kind == TypeKind::any; };
    if (std::ranges::none_of(probe->columns(), untyped)) return probe->columns();
  }
  unread_ = source_.read(query_.select());
  return unread_->columns();
}

Conformer MirrorSource::new_conformer() const {
  return conformer_of_copy(work_, query_, columns_, plan_.columns, key_);
}

std::int64_t MirrorSource::read_all(const TakeBatch& take) {
  const auto reader = unread_ ? std::move(unread_) : source_.read(query_.select());
  conformer_ = new_conformer();
  return drain(*reader, conformer_, key_, take);
}

std::string MirrorSource::name_at(std::size_t position) const {
  return work_.connection(work_.node().from).connector->dialect.quote(columns_[position].name);
}

std::int64_t MirrorSource::read_pairs(std::string_view clauses, const TakeRow& take) {
  const auto pair = std::span(order_).first(key_.size() + 1);
  const auto columns = selected(columns_, pair);
  const auto key = leading_with({}, key_.size());
  const Dialect& dialect = work_.connection(work_.node().from).connector->dialect;
  std::string list = quoted_list(dialect, names_of(columns));
  // A shard's SELECT is also asked as a subquery, in which no name may stand twice.
  if (std::ranges::contains(key_, pair.back())) list += " AS _daysync_cursor";
  const auto reader = source_.read(query_.select_among(list, clauses));
  Conformer conformer = conformer_of_copy(work_, query_, columns, selected(plan_.columns, pair), key);
  return drain(*reader, conformer, key, [&](const RowBatch& pairs) {
    for (std::size_t i = 0; i < pairs.size(); ++i) take(pairs.row(i));
  });
}

std::optional<RowSpool> MirrorSource::read_by_key(RowSpool& keys, std::int64_t rows_in_source) {
  const bool indexed = key_is_indexed();
  const std::int64_t chunk_keys = indexed ? indexed_chunk_keys : unindexed_chunk_keys;
  if (keys.size() > std::max(indexed_chunk_keys, rows_in_source / rows_per_look_up)) return std::nullopt;
  if (!indexed && keys.size() > chunk_keys * most_unindexed_chunks) return std::nullopt;

  RowSpool found(work_.host.scratch_directory(), order_.size());
  KeyChunk chunk(work_, source_, selected(columns_, key_), selected(plan_.columns, key_));
  std::vector<Value> row(order_.size());
  const auto keep_wanted = [&](const RowBatch& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::ranges::transform(order_, row.begin(),
                             [&](std::size_t position) { return rows.row(i)[position]; });
      if (chunk.tick_off(row)) found.add(row);
    }
  };
  std::int64_t chunks = 0;
  const auto fetch = [&] {
    if (!indexed && ++chunks > most_unindexed_chunks) return false;
    const auto reader = source_.read(query_.select_among("*", "WHERE " + chunk.take_condition(indexed)));
    drain(*reader, conformer_, key_, keep_wanted);
    return chunk.size() == 0;
  };
  for (RowBatch batch; keys.next(batch);) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (!chunk.add(batch.row(i))) return std::nullopt;
      if ((chunk.size() == chunk_keys || chunk.is_long()) && !fetch()) return std::nullopt;
    }
  }
  if (chunk.size() > 0 && !fetch()) return std::nullopt;
  return found;
}

bool MirrorSource::key_is_indexed() const {
  const auto in_key = [&](const std::string& name) {
    const auto position = find_column(columns_, name);
    const auto computes_it = [&](const SelectedColumn& column) {
      return column.name == name && !column.expression.empty();
    };
    return position && std::ranges::count(key_, *position) > 0 &&
           std::ranges::none_of(work_.node().columns, computes_it);
  };
  return !query_.primary_key().empty() && std::ranges::all_of(query_.primary_key(), in_key);
}

std::int64_t MirrorSource::drain(RowReader& reader, Conformer& conformer, std::span<const std::size_t> key,
                                 const TakeBatch& take) const {
  std::int64_t count = 0;
  for (RowBatch rows; reader.next(rows);) {
    if (rows.width() != conformer.width()) {
      throw Error(ErrorCode::unavailable,
                  fmt::format("the columns of {} changed while it was read", query_.origin()));
    }
    conformer.apply(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto value_at = [&](std::size_t position) { return rows.row(i)[position]; };
      if (std::ranges::none_of(key, &Value::is_null, value_at)) continue;
      std::vector<Value> values(key.size());
      std::ranges::transform(key, values.begin(), value_at);
      throw Error(ErrorCode::bad_value,
                  fmt::format("{} has a NULL key: {}", query_.origin(), key_text(values)),
                  "mend the row at the source, leave it out with `where`, or choose another `key`");
    }
    take(rows);
    count += static_cast<std::int64_t>(rows.size());
    work_.host.progress(count);
  }
  return count;
}

std::string MirrorSource::key_text(std::span<const Value> row) const {
  return display_key(names_of(selected(columns_, key_)), row);
}

void MirrorSource::refuse_repeated_key(std::span<const Value> row) const {
  throw Error(ErrorCode::bad_value, fmt::format("{} has a repeated key: {}", query_.origin(), key_text(row)),
              "choose a `key` that tells its rows apart, or use `kind: full`");
}

}  // namespace daysync
