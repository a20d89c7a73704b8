#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "model.hpp"

namespace daysync::testing {

using Problems = std::vector<std::string>;
using ReadCounts = std::map<std::string, std::int64_t>;  // by manner of reading

// Users who query `t` all through a run, on connections that outlast it. In each slice they must find the
// rows from before the run or those from after it.
class Readers {
 public:
  Readers(const Site& warehouse, const Recipe& recipe);
  ~Readers();
  Readers(const Readers&) = delete;
  Readers& operator=(const Readers&) = delete;

  // Returns once the longest snapshot has begun.
  void start(const Model& model, const Act& act);
  // Each reads once more. Returns the wrong things that they saw.
  Problems stop();
  ReadCounts counts() const;

 private:
  enum class Manner : std::uint8_t { simple, prepared, short_snapshot, long_snapshot };
  struct Reader {
    Manner manner;
    std::string name;
    std::unique_ptr<Client> client;
  };

  void keep_reading(const Reader& reader);
  void begin(const Reader& reader) const;
  TextRows read(const Reader& reader) const;
  void judge(const Reader& reader, const TextRows& rows);
  // False once they are to stop.
  bool pause(const Reader& reader);
  void complain(const Reader& reader, const std::string& problem);

  const Site& warehouse_;
  const Recipe& recipe_;
  std::string select_;
  std::vector<Reader> readers_;
  std::map<std::string, std::set<std::string>> allowed_;  // the sums that each slice may have
  mutable std::mutex mutex_;
  std::condition_variable stopped_;
  bool stopping_ = false;
  std::set<std::string> problems_;
  ReadCounts counts_;
  std::vector<std::jthread> threads_;
};

}  // namespace daysync::testing
