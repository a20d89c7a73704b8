#include "pipeline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace daysync::testing {
namespace {

std::string between(char mark, std::string_view text) {
  std::string result(1, mark);
  for (const char c : text) result.append(c == mark ? 2 : 1, c);
  return result + mark;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, AnyRoute, ::testing::ValuesIn(all_routes()), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, FromMysql, ::testing::ValuesIn(routes_from({Engine::mysql})),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, FromPostgres, ::testing::ValuesIn(routes_from({Engine::postgresql})),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, FromSqlite, ::testing::ValuesIn(routes_from({Engine::sqlite})),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, IntoPostgres,
                         ::testing::ValuesIn(routes_from({Engine::mysql, Engine::postgresql, Engine::sqlite},
                                                         {Engine::postgresql})),
                         ::testing::PrintToStringParamName());

std::string quoted_name(Engine engine, std::string_view name) {
  return between(engine == Engine::mysql ? '`' : '"', name);
}

std::string quoted_text(std::string_view text) {
  return between('\'', text);
}

std::string hex_of(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

void Pipeline::configure(const Lines& nodes, std::string_view timezone) const {
  project.configure(
      fmt::format("timezone: {}\nstate_dir: state\nconnections:\n  src: {}\n  dw: {}\nnodes:\n  {}\n",
                  timezone, source.url(), warehouse.url(), fmt::join(nodes, "\n  ")));
}

void Pipeline::configure_copy(std::string_view more, std::string_view timezone) const {
  configure({fmt::format("copy: {{kind: full, from: src.t, to: dw.copy{}}}", more)}, timezone);
}

void Pipeline::configure_daily_copy(std::string_view more) const {
  configure_copy(fmt::format(", partition: 'ds=${{bizdate}}'{}", more));
}

std::string Pipeline::text_hex(std::string_view column) const {
  return binary_hex(into(Engine::sqlite) ? std::string(column)
                                         : fmt::format("convert_to({}::text, 'UTF8')", column));
}

std::string Pipeline::binary_hex(std::string_view column) const {
  return into(Engine::sqlite) ? fmt::format("iif({0} is null, null, lower(hex({0})))", column)
                              : fmt::format("encode({}, 'hex')", column);
}

std::string Pipeline::float_hex(std::string_view column) const {
  return binary_hex(fmt::format("{}({})", into(Engine::sqlite) ? "ieee754_to_blob" : "float8send", column));
}

void Pipeline::fill_source(int count, std::string_view type, std::string_view value) const {
  source.execute(
      fmt::format("create table t (id int primary key, v {}); insert into t "
                  "with recursive n (i) as (select 0 union all select i + 1 from n where i < 316) "
                  "select a.i * 317 + b.i + 1, {} from n a, n b where a.i * 317 + b.i < {};",
                  type, value, count));
}

::testing::AssertionResult succeeded(const ProcessResult& result) {
  return ::testing::AssertionResult(result.exit_code == 0) << result;
}

::testing::AssertionResult failed_naming(const ProcessResult& result, const Lines& words) {
  if (result.exit_code != 1) return ::testing::AssertionFailure() << "it was to fail: " << result;
  for (const std::string& word : words) {
    if (!(result.out + result.err).contains(word)) {
      return ::testing::AssertionFailure() << "it does not name " << word << ": " << result;
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace daysync::testing
