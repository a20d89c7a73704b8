#include "connectors/mysql/reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "connectors/mysql/cell_decoder.hpp"
#include "connectors/mysql/dialect.hpp"

namespace daysync::mysql {
namespace {

// The columns that the server is asked to cast, by position, as they were before it.
using CastColumns = std::map<std::size_t, Column>;

class Reader final : public RowReader {
 public:
  Reader(Session& session, Statement statement) : session_(session), statement_(std::move(statement)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  // Closing a statement reads the rest of its rows first.
  ~Reader() override {
    if (state_ == State::streaming) session_.hang_up();
  }

  void execute(const CastColumns& cast, const Charsets& charsets) {
    const ps_result_callback callback = note_cell;
    if (mysql_stmt_attr_set(statement_.get(), STMT_ATTR_CB_USER_DATA, this) != 0 ||
        mysql_stmt_attr_set(statement_.get(), STMT_ATTR_CB_RESULT, reinterpret_cast<void*>(callback)) != 0 ||
        mysql_stmt_execute(statement_.get()) != 0) {
      throw session_.last_error(statement_.get());
    }
    state_ = State::streaming;
    for (const MYSQL_FIELD& sent : fields_of(statement_)) {
      const auto original = cast.find(columns_.size());
      columns_.push_back(original != cast.end() ? original->second : column_of(sent));
      decoders_.push_back(decoder_for(sent, columns_.back().type.kind, charsets));
    }
    cells_.resize(columns_.size());
  }

  const std::vector<Column>& columns() const override { return columns_; }

  bool next(RowBatch& rows) override {
    rows.reset(columns_.size());
    while (!rows.full() && fetch()) {
      const std::span<Value> row = rows.add_row();
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (cells_[i].data() != nullptr) row[i] = decoders_[i].decode(cells_[i], rows);
      }
    }
    session_.throw_if_interrupted();
    return !rows.empty();
  }

 private:
  enum class State : std::uint8_t { prepared, streaming, ended, failed };

  Error table_changed() const {
    return {ErrorCode::unavailable, session_.name() + ": a table changed as the query began"};
  }

  CellDecoder decoder_for(const MYSQL_FIELD& field, TypeKind kind, const Charsets& charsets) const {
    CellDecoder decoder{.layout = layout_of(field), .kind = kind, .offset = session_.offset()};
    const bool collated = decoder.layout.wire == Wire::collated_text;
    if (!cast_needed(field).empty() || (collated && !charsets.knows(field.charsetnr))) throw table_changed();
    if (collated) decoder.charset = charsets.at(field.charsetnr);
    return decoder;
  }

  // The library calls this for each cell of a row, with no position for a NULL.
  static void note_cell(void* self, unsigned column, unsigned char** position) noexcept {
    auto& reader = *static_cast<Reader*>(self);
    reader.cells_[column] =
        position != nullptr ? reader.decoders_[column].take(*position) : std::string_view();
  }

  bool fetch() {
    if (state_ == State::streaming) {
      const int status = mysql_stmt_fetch(statement_.get());
      if (status == 0) return true;
      state_ = status == MYSQL_NO_DATA ? State::ended : State::failed;
    }
    // Asked again after a failure, the library would report a normal end.
    if (state_ == State::failed) throw session_.last_error(statement_.get());
    return false;
  }

  Session& session_;
  Statement statement_;
  State state_ = State::prepared;
  std::vector<Column> columns_;
  std::vector<CellDecoder> decoders_;
  std::vector<std::string_view> cells_;  // of the current row, in the library's packet
};

std::string with_casts(std::string_view select, std::span<const MYSQL_FIELD> fields) {
  std::vector<std::string> items;
  for (const MYSQL_FIELD& field : fields) {
    const std::string name = dialect.quote(std::string_view(field.name, field.name_length));
    const std::string_view type = cast_needed(field);
    items.push_back(type.empty() ? name : fmt::format("cast({0} as {1}) as {0}", name, type));
  }
  return fmt::format("select {} from ({}) as selected", fmt::join(items, ", "), select);
}

}  // namespace

std::unique_ptr<RowReader> open_reader(Session& session, Charsets& charsets, std::string_view select) {
  Statement statement = session.prepare(select);
  CastColumns cast;
  for (std::size_t position = 0; const MYSQL_FIELD& field : fields_of(statement)) {
    if (!cast_needed(field).empty()) cast.emplace(position, column_of(field));
    ++position;
  }
  if (!cast.empty()) statement = session.prepare(with_casts(select, fields_of(statement)));
  for (const MYSQL_FIELD& field : fields_of(statement)) {
    if (layout_of(field).wire == Wire::collated_text) charsets.learn(session, field.charsetnr);
  }
  auto reader = std::make_unique<Reader>(session, std::move(statement));
  reader->execute(cast, charsets);
  return reader;
}

}  // namespace daysync::mysql
