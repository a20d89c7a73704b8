#include "core/job/range_sums.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "core/data/decimal_digits.hpp"
#include "core/data/value_converter.hpp"

namespace daysync {
namespace {

constexpr std::int64_t fewest_summed_rows = 2000;
constexpr std::int64_t rows_per_range = 128;  // at least, if keys are evenly spread
constexpr std::int64_t most_ranges = std::int64_t{1} << 17;
constexpr std::int64_t most_recent_keys = 1'000'000;
constexpr std::size_t recent_filter_bits = std::size_t{1} << 23U;
constexpr std::size_t ranges_per_statement = 200;

// Runs its SELECT on the thread that asks for rows, since an engine may compute it all before it answers.
class DeferredReader final : public RowReader {
 public:
  DeferredReader(Source& source, std::string select) : source_(source), select_(std::move(select)) {}

  const std::vector<Column>& columns() const override { return reader_->columns(); }
  bool next(RowBatch& rows) override {
    if (!reader_) reader_ = source_.read(select_);
    return reader_->next(rows);
  }

 private:
  Source& source_;
  std::string select_;
  std::unique_ptr<RowReader> reader_;
};

// Of an integer or a time. Wide integers come as decimals.
std::optional<std::int64_t> number_in(Value value) {
  if (value.has_number()) return value.number();
  const auto digits = value.kind() == ValueKind::decimal ? DecimalDigits::parse(value.bytes()) : std::nullopt;
  if (!digits || !digits->fraction.empty()) return std::nullopt;
  std::int64_t size = 0;
  if (!digits->whole.empty() &&
      std::from_chars(digits->whole.begin(), digits->whole.end(), size).ec != std::errc())
    return std::nullopt;
  return digits->negative ? -size : size;
}

std::uint64_t wrapped_sum(Value sum) {
  std::uint64_t wrapped = 0;
  if (const auto digits =
          sum.kind() == ValueKind::decimal ? DecimalDigits::parse(sum.bytes()) : std::nullopt) {
    for (const char digit : digits->whole) wrapped = (wrapped * 10) + (digit - '0');
  }
  return wrapped;
}

bool is_integer_kind(TypeKind kind) {
  return kind >= TypeKind::int16 && kind <= TypeKind::uint64;
}

// Nothing unless the source can compute on the column, and the target keeps the same numbers.
std::optional<NumberSql> number_sql_at(MirrorSource& source, std::size_t position) {
  const Column& column = source.columns()[position];
  const TypeKind from = column.type.kind;
  const TypeKind to = source.plan().columns[position].type.kind;
  const bool same_numbers = is_integer_kind(from)
                                ? is_integer_kind(to) || to == TypeKind::decimal
                                : from == to && from >= TypeKind::date && from <= TypeKind::instant;
  return same_numbers ? source.connection().number_of(column) : std::nullopt;
}

std::optional<RangeSums::Ranges> ranges_for(MirrorSource& source, std::int64_t rows) {
  std::vector<std::optional<std::int64_t>> bounds;
  const auto reader = source.connection().read(
      source.query().select_among(fmt::format("min({0}), max({0})", source.name_at(source.key().front()))));
  for (RowBatch batch; reader->next(batch);) {
    for (std::size_t i = 0; i < batch.size(); ++i)
      std::ranges::transform(batch.row(i), std::back_inserter(bounds), number_in);
  }
  if (bounds.empty() || std::ranges::count(bounds, std::optional<std::int64_t>()) > 0) return std::nullopt;
  const auto [lowest, highest] = std::ranges::minmax(bounds);
  std::int64_t span = 0;
  if (*lowest == std::numeric_limits<std::int64_t>::min() || __builtin_sub_overflow(*highest, *lowest, &span))
    return std::nullopt;
  RangeSums::Ranges ranges{.lowest = *lowest, .highest = *highest};
  while (span >> ranges.shift >= std::min(rows / rows_per_range, most_ranges)) ++ranges.shift;
  return ranges;
}

}  // namespace

std::optional<std::size_t> RangeSums::Ranges::of(std::optional<std::int64_t> key) const {
  if (!key || *key < lowest || *key > highest) return std::nullopt;
  return (*key - lowest) >> shift;
}

std::unique_ptr<RangeSums> RangeSums::start(const Work& work, MirrorSource& source, std::int64_t rows) {
  if (rows < fewest_summed_rows || source.key().size() != 1 || !source.key_is_indexed() ||
      !is_integer_kind(source.columns()[source.key().front()].type.kind))
    return nullptr;
  const auto key = number_sql_at(source, source.key().front());
  const auto cursor = number_sql_at(source, *source.cursor());
  const auto ranges = key && cursor ? ranges_for(source, rows) : std::nullopt;
  return ranges ? std::make_unique<RangeSums>(work, source, *ranges, *key, *cursor) : nullptr;
}

RangeSums::RangeSums(const Work& work, MirrorSource& source, Ranges ranges, const NumberSql& key,
                     const NumberSql& cursor)
    : work_(work),
      source_(source),
      ranges_(ranges),
      hash_(fmt::format("{} {}", work.job.token, work.host.now().time_since_epoch().count())),
      balances_(ranges.count()),
      stored_(work.host.scratch_directory(), 2),
      maybe_recent_(recent_filter_bits) {
  const std::string list = fmt::format("({} - ({})) >> {}, count(*), sum({})", key.number, ranges.lowest,
                                       ranges.shift, hash_.sql(key.number, cursor.number, key.exclusive_or));
  std::vector<std::unique_ptr<RowReader>> sums;
  sums.push_back(
      std::make_unique<DeferredReader>(source.connection(), source.query().select_among(list, "GROUP BY 1")));
  sums_.emplace(std::move(sums), [&source] { source.connection().interrupt(); });
}

void RangeSums::add_stored(std::span<const Value> pair) {
  stored_.add(pair);
  if (const auto range = ranges_.of(number_in(pair[0]))) enter(*range, pair, -1);
}

void RangeSums::visit_stored(const TakeRow& take) {
  stored_.rewind();
  for (RowBatch pairs; stored_.next(pairs);) {
    for (std::size_t i = 0; i < pairs.size(); ++i) take(pairs.row(i));
  }
}

// A key's pairs are given on both sides or on neither, so that one that the target repeats is not taken for
// deleted.
std::optional<std::int64_t> RangeSums::add_unsettled(const DoubtfulCursors& doubtful, const TakeRow& stored,
                                                     const TakeRow& read) {
  const auto rows = receive_sums();
  if (!rows || !read_recent(doubtful, read)) return std::nullopt;
  visit_stored([&](std::span<const Value> pair) {
    const auto key = number_in(pair[0]);
    const auto range = ranges_.of(key);
    if (!range) {
      stored(pair);
    } else if (is_recent(*key)) {
      enter(*range, pair, 1);
      stored(pair);
    } else if (!number_in(pair[1]) || doubtful.contains(pair[1])) {
      balances_[*range].spoilt = true;
    }
  });
  if (!read_unsettled(read)) return std::nullopt;
  visit_stored([&](std::span<const Value> pair) {
    const auto key = number_in(pair[0]);
    const auto range = ranges_.of(key);
    if (range && !balances_[*range].settled() && !is_recent(*key)) stored(pair);
  });
  return rows;
}

// As in SQL, a pair with no number for its cursor is counted and not summed.
void RangeSums::enter(std::size_t range, std::span<const Value> pair, int sign) {
  Balance& balance = balances_[range];
  balance.rows += sign;
  if (const auto cursor = number_in(pair[1])) balance.sum += sign * hash_.of(*number_in(pair[0]), *cursor);
}

std::optional<std::int64_t> RangeSums::receive_sums() {
  std::int64_t total = 0;
  bool in_ranges = true;  // a table with no transactions may have grown
  while (const RowBatch* sums = sums_->next()) {
    for (std::size_t i = 0; i < sums->size(); ++i) {
      const std::span<const Value> row = sums->row(i);
      const std::int64_t range = number_in(row[0]).value_or(-1);
      const std::int64_t rows = number_in(row[1]).value_or(0);
      in_ranges = in_ranges && range >= 0 && range < std::ssize(balances_);
      if (!in_ranges) break;
      balances_[range].source_rows += rows;
      balances_[range].rows += rows;
      balances_[range].sum += wrapped_sum(row[2]);
      total += rows;
    }
  }
  sums_.reset();
  return in_ranges ? std::optional(total) : std::nullopt;
}

bool RangeSums::read_recent(const DoubtfulCursors& doubtful, const TakeRow& read) {
  const std::size_t cursor = *source_.cursor();
  const ColumnType& type = source_.columns()[cursor].type;
  const Zone& zone = work_.connection(work_.node().from).zone;
  ValueConverter to_source(source_.plan().columns[cursor].type, type, zone, zone);
  std::string condition = source_.name_at(cursor) + " IS NULL";
  if (!doubtful.greatest().is_null()) {
    const Converted greatest = to_source.convert(doubtful.greatest());
    const auto literal =
        greatest.failed() ? std::nullopt : source_.connection().literal(greatest.value, type);
    if (!literal) return false;
    condition += fmt::format(" OR {} {} {}", source_.name_at(cursor),
                             doubtful.contains(doubtful.greatest()) ? ">=" : ">", *literal);
  }
  bool in_ranges = true;
  source_.read_pairs(fmt::format("WHERE {} LIMIT {}", condition, most_recent_keys),
                     [&](std::span<const Value> pair) {
                       const auto key = number_in(pair[0]);
                       const auto range = ranges_.of(key);
                       in_ranges = in_ranges && range;
                       if (!in_ranges) return;
                       enter(*range, pair, -1);
                       --balances_[*range].source_rows;
                       recent_keys_.push_back(*key);
                       maybe_recent_[*key % recent_filter_bits] = true;
                       read(pair);
                     });
  std::ranges::sort(recent_keys_);
  // The second row of a key could be past the limit.
  return in_ranges && std::ssize(recent_keys_) < most_recent_keys;
}

bool RangeSums::is_recent(std::int64_t key) const {
  return maybe_recent_[key % recent_filter_bits] && std::ranges::binary_search(recent_keys_, key);
}

// False if those ranges have over half of the rows, or not as many as were counted.
bool RangeSums::read_unsettled(const TakeRow& read) {
  const std::string name = source_.name_at(source_.key().front());
  std::vector<std::size_t> unsettled;
  std::int64_t awaited = 0;
  std::int64_t spared = 0;
  for (std::size_t range = 0; range < balances_.size(); ++range) {
    const Balance& balance = balances_[range];
    (balance.settled() ? spared : awaited) += balance.source_rows;
    if (!balance.settled()) unsettled.push_back(range);
  }
  work_.host.log(fmt::format("{} recent rows; {} of {} ranges of keys differ in others", recent_keys_.size(),
                             unsettled.size(), balances_.size()));
  if (awaited > spared) return false;
  const auto first_key = [&](std::size_t range) {
    return ranges_.lowest + (static_cast<std::int64_t>(range) << ranges_.shift);
  };
  for (std::span<const std::size_t> rest = unsettled; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), ranges_per_statement));
    rest = rest.subspan(some.size());
    std::vector<std::string> terms;
    for (const std::size_t range : some) {
      terms.push_back(fmt::format("{} BETWEEN {} AND {}", name, first_key(range),
                                  range + 1 < balances_.size() ? first_key(range + 1) - 1 : ranges_.highest));
    }
    source_.read_pairs(fmt::format("WHERE {}", fmt::join(terms, " OR ")), [&](std::span<const Value> pair) {
      if (const auto key = number_in(pair[0]); key && is_recent(*key)) return;
      --awaited;
      read(pair);
    });
  }
  return awaited == 0;
}

}  // namespace daysync
