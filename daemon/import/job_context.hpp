#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/parameters.hpp"
#include "core/config/problems.hpp"
#include "core/engine/connector.hpp"
#include "daemon/import/job_file.hpp"

namespace daysync::datax {

// Something that a person must be told about a line of a job.
struct Remark {
  Place place;
  std::string text;
};

// A database that a job reads or writes.
struct Address {
  std::string name;  // that its connection would like
  const Connector* connector = nullptr;
  std::string url;  // with no password; empty if a person must fill it in
  bool has_password = false;
  Remark wanted;         // what to fill in
  std::string identity;  // equal for those that share a connection; never shown
};

// What the command line says about all jobs.
struct ImportSettings {
  std::span<const Connector* const> connectors;
  Params params;
  std::optional<Address> warehouse;

  // Null if there is none.
  const Connector* connector(std::string_view scheme) const;
};

// A job's reader or writer.
struct Plugin {
  std::string name;  // "mysql" for mysqlreader
  const JobValue* step = nullptr;

  const JobValue& parameter() const { return (*step)["parameter"]; }
};

// Gathers what is found while one job is read.
struct JobContext {
  enum class Variation : std::uint8_t { none, daily, other };

  const ImportSettings& settings;
  std::string file;
  bool dataworks = false;
  std::vector<Remark> notes;
  std::vector<Remark> decisions;        // the copy must not run until a person has made them
  std::map<std::string, Place> params;  // those that it uses, but for the built-in ones
  std::size_t spent = 0;

  Remark remark(const JobValue& value, std::string text) const {
    return {{file, value.line}, std::move(text)};
  }
  void note(const JobValue& value, std::string text) {
    spend(value, text.size());
    notes.push_back(remark(value, std::move(text)));
  }
  void decide(const JobValue& value, std::string text) {
    decisions.push_back(remark(value, std::move(text)));
  }

  // A small job can stand for a vast one, since its texts go into each other. Throws JobError past the limit.
  void spend(const JobValue& value, std::size_t bytes);
  // With its placeholders written as parameters.
  std::string text(const JobValue& value);
  // The same, for a condition or query.
  std::string sql(const JobValue& value, const Dialect& dialect);
  // `daily` if no two dates give the same text. `other` also if a parameter has yet to be filled in.
  Variation variation(std::string_view text) const;
};

// Gives the line of `value` to any Error that `read` throws.
template <typename Read>
auto reading(const JobValue& value, const Read& read) {
  try {
    return read();
  } catch (const JobError&) {
    throw;
  } catch (const Error& error) {
    throw JobError(value.line, cited(value.key) + ": " + error.what());
  }
}

}  // namespace daysync::datax
