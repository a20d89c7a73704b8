#include "core/data/row_spool.hpp"

#include <array>
#include <utility>

#include "core/data/row_encoding.hpp"

namespace daysync {

RowSpool::RowSpool(std::filesystem::path scratch, std::size_t width)
    : file_(std::move(scratch)), width_(width) {}

void RowSpool::add(std::span<const Value> row) {
  append_encoded(pending_, row.first(width_));
  ++size_;
  if (pending_.size() < RowBatch::capacity / 2) return;
  std::array<char, sizeof(std::uint64_t)> size{};
  put_plain<std::uint64_t>(size.data(), pending_.size());
  file_.append({size.data(), size.size()});
  file_.append(pending_);
  pending_.clear();
}

bool RowSpool::next(RowBatch& rows) {
  std::string block;
  if (read_offset_ < file_.size()) {
    block.resize(sizeof(std::uint64_t));
    file_.read(read_offset_, block);
    read_offset_ += block.size();
    std::string_view size = block;
    block.resize(take_plain<std::uint64_t>(size));
    file_.read(read_offset_, block);
    read_offset_ += block.size();
  } else if (!std::exchange(pending_read_, true)) {
    block = pending_;
  }
  rows.reset(width_);
  for (std::string_view rest = rows.keep(ValueKind::binary, block).bytes(); !rest.empty();) {
    for (Value& value : rows.add_row()) value = decode_value(rest);
  }
  return !rows.empty();
}

void RowSpool::rewind() {
  read_offset_ = 0;
  pending_read_ = false;
}

}  // namespace daysync
