#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/project.hpp"
#include "tests/support/route.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {

using Lines = std::vector<std::string>;

inline constexpr const char* first_day = "20240102";
inline constexpr const char* second_day = "20240103";

std::string quoted_name(Engine engine, std::string_view name);
// In single quotes, as both SQL and YAML read them.
std::string quoted_text(std::string_view text);
std::string hex_of(std::string_view bytes);

// A source named `src`, a warehouse named `dw`, and the real binary between them.
class Pipeline : public ::testing::TestWithParam<Route> {
 protected:
  // Each node is one line of YAML: "copy: {kind: full, ...}".
  void configure(const Lines& nodes, std::string_view timezone = "UTC") const;
  // One node, which copies src.t to dw.copy. `more` adds keys: ", where: id > 1".
  void configure_copy(std::string_view more = "", std::string_view timezone = "UTC") const;
  void configure_daily_copy(std::string_view more = "") const;

  ProcessResult run(const char* date = first_day) const { return project.daysync({"run", "--date", date}); }
  ProcessResult rerun(const char* date = first_day) const {
    return project.daysync({"rerun", "--date", date});
  }
  ProcessResult verify(const char* date = first_day) const {
    return project.daysync({"verify", "--date", date});
  }

  bool from(Engine engine) const { return source.engine() == engine; }
  bool into(Engine engine) const { return warehouse.engine() == engine; }
  // The warehouse's SQL for a column's bytes in lower-case hex, and for a float's 64 bits.
  std::string text_hex(std::string_view column) const;
  std::string binary_hex(std::string_view column) const;
  std::string float_hex(std::string_view column) const;
  // Fills the source's table `t` with ids 1 to `count`, up to 100,000, and a `v` that is `value`.
  void fill_source(int count, std::string_view type, std::string_view value) const;

  TestDatabase source{GetParam().source};
  TestDatabase warehouse{GetParam().warehouse};
  Project project{DAYSYNC_BINARY};
};

class AnyRoute : public Pipeline {};
class FromMysql : public Pipeline {};
class FromPostgres : public Pipeline {};
class FromSqlite : public Pipeline {};
class IntoPostgres : public Pipeline {};

::testing::AssertionResult succeeded(const ProcessResult& result);
// It exits with 1, and what it prints has each of `words`.
::testing::AssertionResult failed_naming(const ProcessResult& result, const Lines& words);

}  // namespace daysync::testing
