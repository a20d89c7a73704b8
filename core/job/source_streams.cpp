#include "core/job/source_streams.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// Deals out ranges of the leading key column, each with about as many rows as the last however the values are
// spread. The server finds each boundary and makes every comparison, so its collation cannot leave a row out.
class KeyRanges {
 public:
  explicit KeyRanges(const SourceQuery& query)
      : query_(query), key_(query.column(query.primary_key().front(), "key")) {}

  // The SELECT of a range that no stream has had, if one is left. Asks the server through `session`.
  std::optional<std::string> take(Source& session) {
    const std::scoped_lock lock(mutex_);
    if (exhausted_) return std::nullopt;
    exhausted_ = true;  // also if this throws
    const auto until = next_boundary(session);
    std::string range = from_ ? fmt::format("{} >= {}", key_, *from_) : "1 = 1";
    if (until) range += fmt::format(" AND {} < {}", key_, *until);
    exhausted_ = !until;
    from_ = until;
    rows_ = std::min(rows_ * 2, most_rows);
    return query_.select_where(range);
  }

 private:
  static constexpr int most_rows = 256'000;

  std::optional<std::string> next_boundary(Source& session) const {
    const auto reader = session.read(
        fmt::format("{} ORDER BY {} LIMIT 1 OFFSET {}",
                    query_.select_where(from_ ? key_ + " > " + *from_ : "1 = 1", key_), key_, rows_));
    std::optional<std::string> boundary;
    for (RowBatch rows; reader->next(rows);) {
      const Value value = rows.row(0)[0];
      // A float's literal need not equal it, and then the boundaries might not rise.
      const ValueKind kind = value.kind();
      const bool exact = kind != ValueKind::float32 && kind != ValueKind::float64 &&
                         kind != ValueKind::null && kind != ValueKind::invalid &&
                         kind != ValueKind::zero_date;
      if (exact) boundary = session.literal(value, reader->columns().front().type);
    }
    return boundary;
  }

  const SourceQuery& query_;
  std::string key_;
  std::mutex mutex_;
  std::optional<std::string> from_;
  int rows_ = 1000;  // small at first, so that every stream soon has work
  bool exhausted_ = false;
};

class RangeReader final : public RowReader {
 public:
  RangeReader(Source& session, std::shared_ptr<KeyRanges> ranges, std::vector<Column> columns)
      : session_(session), ranges_(std::move(ranges)), columns_(std::move(columns)) {}

  const std::vector<Column>& columns() const override { return columns_; }

  bool next(RowBatch& rows) override {
    while (!range_ || !range_->next(rows)) {
      range_.reset();
      const auto select = ranges_->take(session_);
      if (!select) return false;
      range_ = session_.read(*select);
      if (range_->columns() != columns_)
        throw Error(ErrorCode::unavailable, "the source's columns changed while it was read");
    }
    return true;
  }

 private:
  Source& session_;
  std::shared_ptr<KeyRanges> ranges_;
  std::vector<Column> columns_;
  std::unique_ptr<RowReader> range_;
};

// Throws Error(rejected) with the reason if there can be only one.
std::vector<Source*> sessions_for_streams(const Work& work, Source& source, const SourceQuery& query) {
  const Node& node = work.node();
  if (query.primary_key().empty())
    throw Error(ErrorCode::rejected, query.origin() + " has no primary key to split on");
  const auto has_subquery = [](std::string_view sql) {
    return lowercase(sql).find("select", 1) != std::string::npos;
  };
  if (has_subquery(query.select()))
    throw Error(ErrorCode::rejected, "a subquery could read other tables at different moments");
  auto sessions = source.share_snapshot(node.expand(node.from.slice, work.job.date).table, node.streams - 1);
  sessions.push_back(&source);
  return sessions;
}

}  // namespace

std::vector<std::unique_ptr<RowReader>> open_streams(const Work& work, Source& source,
                                                     const SourceQuery& query) {
  std::vector<Source*> sessions;
  try {
    if (work.node().streams > 1) sessions = sessions_for_streams(work, source, query);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::rejected) throw;
    work.host.log(fmt::format("reading over one stream, not {}: {}", work.node().streams, error.what()));
  }
  std::vector<std::unique_ptr<RowReader>> readers;
  if (sessions.empty()) {
    readers.push_back(source.read(query.select()));
    return readers;
  }

  work.host.log(fmt::format("reading over {} streams", sessions.size()));
  const auto probe = source.read(query.select() + " LIMIT 0");
  for (RowBatch rows; probe->next(rows);) {
  }
  const auto ranges = std::make_shared<KeyRanges>(query);
  readers.reserve(sessions.size());
  for (Source* session : sessions)
    readers.push_back(std::make_unique<RangeReader>(*session, ranges, probe->columns()));
  return readers;
}

}  // namespace daysync
