#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace daysync::datax {

constexpr std::size_t most_job_values = 100'000;
constexpr std::size_t most_job_keys = 1'000;

// Why a job cannot be imported.
class JobError : public Error {
 public:
  JobError(int line, const std::string& message) : Error(ErrorCode::config, message), line_(line) {}
  int line() const { return line_; }

 private:
  int line_;
};

// A value of a job file. It remembers whether it was used, so that all the rest can be listed.
struct JobValue {
  enum class Kind : std::uint8_t { scalar, list, map };
  enum class Use : std::uint8_t { none, opened, whole };

  Kind kind = Kind::scalar;
  int line = 0;
  std::string key;  // of an item, its list's
  std::string scalar;
  std::vector<JobValue> children;
  mutable Use use = Use::none;

  // Missing, null, spaces, or a collection of only such.
  bool blank() const;
  // Blank if it is missing. Of a repeated key the last counts, as in DataX.
  const JobValue& operator[](std::string_view name) const;
  // The first of these that is not blank.
  const JobValue& any(std::initializer_list<std::string_view> names) const;
  // Those that are not blank. Any other value is a list of itself.
  std::vector<const JobValue*> items() const;
  // Trimmed. Throws JobError for a list or map.
  std::string text() const;
  bool is_true() const;

  void dismiss() const { use = Use::whole; }
  // `names` is separated by spaces.
  void dismiss(std::string_view names) const;
  void each_unused(const std::function<void(const JobValue&, bool repeated)>& visit) const;
};

// Reads JSON with the liberties that DataX allows: comments, spare commas, single quotes, line ends in
// strings, and bare words and placeholders. Throws JobError, which repeats nothing from the file.
JobValue parse_job_file(std::string_view text);

// Whether `word` is one of `words`, which are separated by spaces.
bool among(std::string_view word, std::string_view words);

}  // namespace daysync::datax
