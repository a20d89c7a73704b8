#include "core/job/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "core/data/type_widening.hpp"
#include "core/error.hpp"

namespace daysync {
namespace {

struct Shard {
  std::string name;  // for messages
  Source* session = nullptr;
  TableName table;
  std::string relation;  // the table as SQL
  std::string stand_in;  // what callers write for it; empty for a `query`

  std::string own_sql(std::string sql) const {
    for (auto at = sql.find(stand_in); !stand_in.empty() && at != std::string::npos;
         at = sql.find(stand_in, at + relation.size())) {
      sql.replace(at, stand_in.size(), relation);
    }
    return sql;
  }

  template <typename Step>
  auto attempt(const Step& step) const {
    try {
      return step();
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("shard {}: {}", name, error.what()), error.hint(),
                  error.shared());
    }
  }

  std::unique_ptr<RowReader> read(const std::string& select) const {
    return attempt([&] { return session->read(own_sql(select)); });
  }
};

[[noreturn]] void refuse_odd_shard(const Shard& shard, const std::string& difference) {
  throw Error(ErrorCode::schema, fmt::format("shard {} differs: {}", shard.name, difference),
              "make the shards alike, or list in `columns` what they share, with a cast where types differ");
}

void require_columns_of(const Shard& has, std::span<const Column> columns, const Shard& shard,
                        std::span<const Column> own) {
  for (const Column& column : columns) {
    if (!find_column(own, column.name))
      refuse_odd_shard(shard, fmt::format("it has no column \"{}\", which {} has", column.name, has.name));
  }
}

void require_same_order(const Shard& shard, std::span<const Column> own, std::span<const Column> shared) {
  bool same = own.size() == shared.size();
  for (std::size_t i = 0; same && i < own.size(); ++i) same = find_column(own, shared[i].name) == i;
  if (!same) refuse_odd_shard(shard, "the query gives other columns there, or in another order");
}

// By the rules for a source whose type changes, in whichever order the shards come.
void widen_for(const Shard& shard, const Column& own, Column& shared) {
  const auto wider = widened(shared.type, own.type);
  const bool loose = own.type.kind == TypeKind::any || shared.type.kind == TypeKind::any;
  if (!wider || (!loose && !widened(own.type, shared.type))) {
    refuse_odd_shard(shard, fmt::format("its column \"{}\" is {}, and that of the shards before it {}",
                                        own.name, display(own.type), display(shared.type)));
  }
  shared.type = *wider;
  shared.nullable = shared.nullable || own.nullable;
}

bool is_untyped(const Column& column) {
  return column.type.kind == TypeKind::any;
}

// Reading also starts the session's snapshot. A loosely typed source must see values to know their types, so
// `known` is false if it had none.
struct ShardColumns {
  std::vector<Column> columns;
  bool known = true;
};

ShardColumns columns_on(const Shard& shard, const std::string& select) {
  const auto drain = [&](const std::string& sql) {
    const auto reader = shard.read(sql);
    bool any_rows = false;
    for (RowBatch rows; shard.attempt([&] { return reader->next(rows); });) any_rows = true;
    return ShardColumns{reader->columns(), any_rows || std::ranges::none_of(reader->columns(), is_untyped)};
  };
  auto found = drain(fmt::format("SELECT * FROM ({}) AS shard LIMIT 0", select));
  return found.known ? found : drain(select);
}

class ShardReader final : public RowReader {
 public:
  ShardReader(std::span<const Shard> shards, std::string select)
      : unread_(shards), select_(std::move(select)) {
    std::vector<bool> settled;
    for (const Shard& shard : shards) {
      const auto [own, known] = columns_on(shard, select_);
      if (columns_.empty()) columns_ = own;
      settled.resize(columns_.size());
      require_same_order(shard, own, columns_);
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (!known && is_untyped(own[i])) continue;
        if (!settled[i]) columns_[i].type = own[i].type;
        settled[i] = true;
        widen_for(shard, own[i], columns_[i]);
      }
    }
  }

  const std::vector<Column>& columns() const override { return columns_; }

  bool next(RowBatch& rows) override {
    for (; !unread_.empty(); unread_ = unread_.subspan(1)) {
      const Shard& shard = unread_.front();
      if (!reader_) {
        reader_ = shard.read(select_);
        require_same_order(shard, reader_->columns(), columns_);
      }
      if (shard.attempt([&] { return reader_->next(rows); })) return true;
      reader_.reset();
    }
    return false;
  }

 private:
  std::span<const Shard> unread_;
  std::string select_;
  std::vector<Column> columns_;
  std::unique_ptr<RowReader> reader_;
};

class ShardedSource final : public Source {
 public:
  ShardedSource(const Job& job, JobHost& host) : takes_every_column_(job.node.columns.empty()) {
    const Node& node = job.node;
    const Dialect& dialect = job.config.connections.at(node.from.connection).connector->dialect;
    const std::string stand_in =
        node.query.empty() ? dialect.quote(node.expand(node.from.slice, job.date).table) : "";
    for (const TableRef& shard : node.shards) {
      const Slice slice = node.expand(shard.slice, job.date);
      Source* session = &host.source(job.config.connections.at(shard.connection), job.session_time());
      if (std::ranges::count(sessions_, session) == 0) sessions_.push_back(session);
      shards_.push_back({TableRef{shard.connection, slice}.text(), session, slice.table,
                         dialect.quote(slice.table), stand_in});
    }
  }

  std::vector<ListedTable> list_tables(const TableScope& /*scope*/) override { return {}; }

  SourceTable describe(const TableName& /*table*/) override {
    const auto describe_one = [](const Shard& shard) {
      return shard.attempt([&] { return shard.session->describe(shard.table); });
    };
    const Shard& first = shards_.front();
    SourceTable shared = describe_one(first);
    for (const Shard& shard : std::span(shards_).subspan(1)) {
      const SourceTable own = describe_one(shard);
      if (takes_every_column_) {
        require_columns_of(first, shared.columns, shard, own.columns);
        require_columns_of(shard, own.columns, first, shared.columns);
      }
      if (own.primary_key != shared.primary_key) shared.primary_key.clear();
      for (const Column& column : shared.columns) {
        const auto position = find_column(own.columns, column.name);
        same_kinds_ = same_kinds_ && (!position || own.columns[*position].type.kind == column.type.kind);
      }
    }
    return shared;
  }

  std::unique_ptr<RowReader> read(const std::string& select) override {
    return std::make_unique<ShardReader>(shards_, select);
  }

  std::string condition_for(const Window& window, const std::string& relation) override {
    std::string shared;
    for (const Shard& shard : shards_) {
      const auto own =
          shard.attempt([&] { return shard.session->condition_for(window, shard.own_sql(relation)); });
      if (shared.empty()) shared = own;
      if (own != shared) {
        refuse_odd_shard(shard, fmt::format("its {} holds another kind of time than that of {}",
                                            window.column, shards_.front().name));
      }
    }
    return shared;
  }

  // A narrower shard could refuse another's value.
  std::optional<std::string> literal(Value value, const ColumnType& type) override {
    if (!same_kinds_ || shards_.front().stand_in.empty()) return std::nullopt;
    auto shared = sessions_.front()->literal(value, type);
    const auto agrees = [&](Source* session) { return session->literal(value, type) == shared; };
    return std::ranges::all_of(std::span(sessions_).subspan(1), agrees) ? shared : std::nullopt;
  }

  std::optional<NumberSql> number_of(const Column& column) override {
    if (!same_kinds_ || shards_.front().stand_in.empty()) return std::nullopt;
    auto shared = sessions_.front()->number_of(column);
    const auto agrees = [&](Source* session) {
      const auto own = session->number_of(column);
      return own && own->number == shared->number;
    };
    return shared && std::ranges::all_of(sessions_, agrees) ? shared : std::nullopt;
  }

  std::vector<Source*> share_snapshot(const TableName& /*table*/, int /*count*/) override {
    throw Error(ErrorCode::rejected, "shards are read one after another");
  }

  void interrupt() noexcept override {
    std::vector<std::jthread> threads;
    threads.reserve(sessions_.size());
    for (Source* session : sessions_) threads.emplace_back(&Source::interrupt, session);
  }

 private:
  std::vector<Shard> shards_;
  std::vector<Source*> sessions_;
  bool takes_every_column_;
  bool same_kinds_ = true;
};

}  // namespace

std::unique_ptr<Source> open_shards(const Job& job, JobHost& host) {
  return std::make_unique<ShardedSource>(job, host);
}

}  // namespace daysync
