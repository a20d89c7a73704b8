#include "connectors/postgres/copy_writer.hpp"

#include <fmt/format.h>

#include "connectors/postgres/binary_format.hpp"
#include "connectors/postgres/names.hpp"
#include "core/relational/slice_queries.hpp"

namespace daysync::postgres {
namespace {

// The server's refusal of a row is seen only when the COPY ends, so a long load is made of several.
constexpr std::size_t most_bytes_in_copy = std::size_t{64} << 20U;

}  // namespace

CopyWriter::CopyWriter(Session& session, Target target)
    : session_(session),
      target_(std::move(target)),
      encoder_(target_.columns, target_.into.partition, target_.partition_is_text) {}

void CopyWriter::append(const RowBatch& rows) {
  if (rows.empty()) return;
  if (rows.width() != target_.columns.size())
    throw session_.error(ErrorCode::internal, "the rows do not have the draft's columns");
  buffer_.clear();
  if (binary_ && !encoder_.append_binary(buffer_, rows)) {
    binary_ = false;
    buffer_.clear();
    session_.end_copy_in();
  }
  if (!binary_) encoder_.append_text(buffer_, rows);
  if (!session_.copying_in() || bytes_in_copy_ == 0 || bytes_in_copy_ > most_bytes_in_copy) begin_copy();
  buffer_.visit_pieces([this](std::string_view piece) {
    session_.put(piece);
    bytes_in_copy_ += piece.size();
  });
}

void CopyWriter::begin_copy() {
  std::vector<std::string> names = names_of(target_.columns);
  for (const PartitionValue& part : target_.into.partition) names.push_back(part.column);
  const std::string statement = fmt::format("COPY {} ({}) FROM STDIN (FORMAT {}{})",
                                            quote(target_.into.table), quoted_list(sql_dialect, names),
                                            binary_ ? "binary" : "text", target_.freeze ? ", FREEZE" : "");
  if (statement != logged_) session_.log(statement);
  logged_ = statement;
  session_.begin_copy_in(statement, binary_ ? binary_copy_trailer : "");
  if (binary_) session_.put(binary_copy_header);
  bytes_in_copy_ = 0;
}

}  // namespace daysync::postgres
