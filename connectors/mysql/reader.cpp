#include "connectors/mysql/reader.hpp"

#include <cstdint>
#include <utility>
#include <vector>

#include "connectors/mysql/cell_decoder.hpp"

namespace daysync::mysql {
namespace {

class Reader final : public RowReader {
 public:
  Reader(Session& session, Statement statement) : session_(session), statement_(std::move(statement)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  // Closing a statement reads the rest of its rows first.
  ~Reader() override {
    if (state_ == State::streaming) session_.hang_up();
  }

  void execute(const Charsets& charsets) {
    const ps_result_callback callback = note_cell;
    if (mysql_stmt_attr_set(statement_.get(), STMT_ATTR_CB_USER_DATA, this) != 0 ||
        mysql_stmt_attr_set(statement_.get(), STMT_ATTR_CB_RESULT, reinterpret_cast<void*>(callback)) != 0 ||
        mysql_stmt_execute(statement_.get()) != 0) {
      throw session_.last_error(statement_.get());
    }
    state_ = State::streaming;
    for (const MYSQL_FIELD& field : fields_of(statement_)) add_column(field, charsets);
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

  void add_column(const MYSQL_FIELD& field, const Charsets& charsets) {
    columns_.push_back(column_of(field));
    CellDecoder decoder{
        .layout = layout_of(field), .kind = columns_.back().type.kind, .offset = session_.offset()};
    if (decoder.layout.wire == Wire::collated_text) {
      if (!charsets.knows(field.charsetnr)) {
        throw Error(ErrorCode::unavailable,
                    session_.name() + ": column " + columns_.back().name + " changed as the query began");
      }
      decoder.charset = charsets.at(field.charsetnr);
    }
    decoders_.push_back(decoder);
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

}  // namespace

std::unique_ptr<RowReader> open_reader(Session& session, Charsets& charsets, std::string_view select) {
  Statement statement = session.prepare(select);
  for (const MYSQL_FIELD& field : fields_of(statement)) {
    if (layout_of(field).wire == Wire::collated_text) charsets.learn(session, field.charsetnr);
  }
  auto reader = std::make_unique<Reader>(session, std::move(statement));
  reader->execute(charsets);
  return reader;
}

}  // namespace daysync::mysql
