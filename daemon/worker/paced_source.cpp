#include "daemon/worker/paced_source.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>
#include <utility>

#include "daemon/system/posix.hpp"

namespace daysync {
namespace {

struct Pace {
  Rate rate;
  std::filesystem::path turn_file;
};

class PacedReader final : public RowReader {
 public:
  PacedReader(std::unique_ptr<RowReader> reader, const Pace& pace)
      : reader_(std::move(reader)), rate_(pace.rate), turn_(open_file(pace.turn_file, O_RDONLY | O_CREAT)) {}

  const std::vector<Column>& columns() const override { return reader_->columns(); }

  bool next(RowBatch& rows) override {
    if (!reader_->next(rows)) return false;
    const std::size_t amount = rate_.unit == Rate::Unit::rows ? rows.size() : rows.bytes();
    checked(::flock(turn_.get(), LOCK_EX), "wait for max_rate");
    std::this_thread::sleep_for(
        std::chrono::duration<double>(static_cast<double>(amount) / rate_.per_second));
    checked(::flock(turn_.get(), LOCK_UN), "wait for max_rate");
    return true;
  }

 private:
  std::unique_ptr<RowReader> reader_;
  Rate rate_;
  Descriptor turn_;
};

class PacedSource final : public Source {
 public:
  PacedSource(Source& source, Pace pace, std::unique_ptr<Source> owned = nullptr)
      : owned_(std::move(owned)), source_(source), pace_(std::move(pace)) {}

  std::vector<ListedTable> list_tables(const TableScope& scope) override {
    return source_.list_tables(scope);
  }
  SourceTable describe(const TableName& table) override { return source_.describe(table); }
  std::unique_ptr<RowReader> read(const std::string& select) override {
    return std::make_unique<PacedReader>(source_.read(select), pace_);
  }
  std::string condition_for(const Window& window, const std::string& relation) override {
    return source_.condition_for(window, relation);
  }
  std::optional<std::string> literal(Value value, const ColumnType& type) override {
    return source_.literal(value, type);
  }
  std::optional<NumberSql> number_of(const Column& column) override { return source_.number_of(column); }
  std::vector<Source*> share_snapshot(const TableName& table, int count) override {
    auto sessions = source_.share_snapshot(table, count);
    for (Source*& session : sessions)
      session = companions_.emplace_back(std::make_unique<PacedSource>(*session, pace_)).get();
    return sessions;
  }
  void interrupt() noexcept override { source_.interrupt(); }

 private:
  std::unique_ptr<Source> owned_;
  Source& source_;
  Pace pace_;
  std::vector<std::unique_ptr<Source>> companions_;
};

}  // namespace

std::unique_ptr<Source> paced(std::unique_ptr<Source> source, Rate rate, std::filesystem::path turn_file) {
  Source& borrowed = *source;
  return std::make_unique<PacedSource>(borrowed, Pace{rate, std::move(turn_file)}, std::move(source));
}

}  // namespace daysync
