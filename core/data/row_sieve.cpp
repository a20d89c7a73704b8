#include "core/data/row_sieve.hpp"

#include <algorithm>

namespace daysync {
namespace {

constexpr unsigned sieve_group_bits = 18;

std::size_t sieve_group(std::uint64_t hash) {
  return hash >> (64 - sieve_group_bits);
}

}  // namespace

RowSieve::RowSieve(const std::filesystem::path& scratch, std::size_t width)
    : rows_(scratch, 1 + width), row_(1 + width), balances_(std::size_t{1} << sieve_group_bits) {}

void RowSieve::add(RowMatcher::Side side, std::span<const Value> row) {
  const std::uint64_t hash = hash_of_row(row);
  balances_[sieve_group(hash)] += side == RowMatcher::Side::left ? hash : -hash;
  row_[0] = Value::of_number(ValueKind::integer, static_cast<std::int64_t>((sieve_group(hash) * 2) +
                                                                           static_cast<std::size_t>(side)));
  std::ranges::copy(row, row_.begin() + 1);
  rows_.add(row_);
}

void RowSieve::pass_on(RowMatcher& matcher) {
  if (std::ranges::count(balances_, 0) == std::ssize(balances_)) return;
  for (RowBatch rows; rows_.next(rows);) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::int64_t place = rows.row(i)[0].number();
      if (balances_[place / 2] != 0)
        matcher.add(static_cast<RowMatcher::Side>(place % 2), rows.row(i).subspan(1));
    }
  }
}

}  // namespace daysync
