// The guide's three recipes through the real binary, read back with the warehouse's own client.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <regex>

#include "tests/support/project.hpp"
#include "tests/support/route.hpp"
#include "tests/support/test_database.hpp"

namespace daysync::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;
using ::testing::Pair;

constexpr const char* first_date = "20161113";
constexpr const char* second_date = "20161114";

constexpr const char* merge_statement_node = R"(  user_merge:
    kind: sql
    connection: dw
    after: user_init
    reads: ods_user_inc
    sql: |
      insert overwrite table dw_user_inc
      select
        -- A row of the day's increment wins whole; its NULLs too.
        case when b.uid is not null then b.uid else a.uid end as uid,
        case when b.uid is not null then b.uname else a.uname end as uname,
        case when b.uid is not null then b.deptno else a.deptno end as deptno,  -- Kate's becomes NULL
        case when b.uid is not null then b.gender else a.gender end as gender,
        case when b.uid is not null then b.optime else a.optime end as optime
      from dw_user_inc a
      full outer join ods_user_inc b on a.uid = b.uid;
)";

enum class Via : std::uint8_t { foreground, socket };

struct ExampleSetting {
  std::filesystem::path example;
  Route route;
  Via via;
};

std::ostream& operator<<(std::ostream& stream, const ExampleSetting& setting) {
  return stream << setting.route << (setting.via == Via::socket ? "_socket" : "_foreground");
}

std::vector<ExampleSetting> every_setting(const std::filesystem::path& example) {
  std::vector<ExampleSetting> settings;
  for (const Route& route : all_routes()) {
    for (const Via via : {Via::foreground, Via::socket}) settings.push_back({example, route, via});
  }
  return settings;
}

std::string replaced_once(std::string text, std::string_view old_text, std::string_view new_text) {
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

class WorkedExample : public ::testing::TestWithParam<ExampleSetting> {
 protected:
  // The example's file, with only its URLs changed.
  std::string configuration() const {
    const std::string file = read_file(GetParam().example / "daysync.yaml");
    return replaced_once(replaced_once(file, "sqlite:shop.db", source_.url()), "sqlite:warehouse.db",
                         warehouse_.url());
  }

  // A daemon holds the lock on the state, so while it is up a command can succeed only through its socket.
  void start(const std::string& yaml) {
    project_.configure(yaml);
    if (GetParam().via == Via::socket) project_.start_daemon();
  }

  void TearDown() override {
    if (GetParam().via == Via::foreground || HasFailure()) return;
    const ProcessResult daemon = project_.stop_daemon();
    EXPECT_EQ(daemon.exit_code, 0) << daemon;
  }

  void daysync(const Project::Arguments& arguments) const { output_of(project_.command(arguments)); }

  void play(const std::string& script, const std::string& date) const {
    std::string sql = read_file(GetParam().example / script);
    if (source_.engine() == Engine::postgresql) {
      sql = std::regex_replace(sql, std::regex(R"(\buser\b)"), R"("user")");
      sql = std::regex_replace(sql, std::regex("datetime", std::regex::icase), "timestamp");
    }
    source_.execute(sql);
    daysync({"run", "--date", date});
  }

  void play_both_dates() const {
    play("day1.sql", first_date);
    play("day2.sql", second_date);
  }

  void expect_final_tables() const {
    EXPECT_THAT(
        warehouse_.lines("select ds, optime, uname, action, status from ods_oplog order by ds, uname"),
        ElementsAre("20161113|2016-11-12 00:00:00|HanMM|DESC|SUCCESS",
                    "20161113|2016-11-11 00:00:00|LiLei|SELECT|SUCCESS",
                    "20161114|2016-11-14 00:00:00|Jim|Update|SUCCESS",
                    "20161114|2016-11-14 00:00:00|Kate|Delete|Failed",
                    "20161114|2016-11-14 00:00:00|Lily|Drop|Failed"));
    const std::string li_lei = "1|LiLei|100|M|2016-11-13 00:00:00";
    const std::string han_mm = "2|HanMM|101|F|2016-11-14 10:00:00";
    const std::string jim = "3|Jim|104|M|2016-11-14 10:00:00";
    const std::string kate = "4|Kate|NULL|F|2016-11-14 10:00:00";
    const std::string lily = "5|Lily|104|F|2016-11-11 00:00:00";
    const std::string lucy = "6|Lucy|105|F|2016-11-14 10:00:00";
    EXPECT_THAT(users("ods_user_full where ds <> '20161114'"),
                ElementsAre(li_lei, "2|HanMM|NULL|F|2016-11-13 00:00:00", "3|Jim|102|M|2016-11-12 00:00:00",
                            "4|Kate|103|F|2016-11-12 00:00:00", lily));
    EXPECT_THAT(users("ods_user_full where ds <> '20161113'"), ElementsAre(li_lei, han_mm, jim, kate, lucy));
    EXPECT_THAT(users("ods_user_inc"), ElementsAre(han_mm, jim, kate, lucy));
    EXPECT_THAT(users("dw_user_inc"), ElementsAre(li_lei, han_mm, jim, kate, lily, lucy));
  }

  // Each date is rerun straight after itself, and straight after the other.
  void expect_reruns_to_change_nothing() const {
    std::string done = "after the reruns of";
    for (const char* date : {first_date, first_date, second_date, second_date, first_date}) {
      done += fmt::format(" {}", date);
      SCOPED_TRACE(done);
      daysync({"rerun", "--date", date});
      expect_final_tables();
    }
  }

  std::vector<std::string> users(std::string_view from) const {
    return warehouse_.lines(
        fmt::format("select uid, uname, deptno, gender, optime from {} order by uid", from));
  }

  TestDatabase source_{GetParam().route.source};
  TestDatabase warehouse_{GetParam().route.warehouse};
  Project project_{DAYSYNC_BINARY};
};

TEST_P(WorkedExample, GivesTheGuidesTablesAndRerunsChangeNothing) {
  start(configuration());
  play_both_dates();
  expect_final_tables();
  EXPECT_THAT(project_.states(first_date),
              ElementsAre(Pair("oplog_daily", "kept"), Pair("oplog_history", "succeeded"),
                          Pair("user_daily", "succeeded"), Pair("user_full", "succeeded"),
                          Pair("user_init", "succeeded"), Pair("user_merge", "succeeded")));
  EXPECT_THAT(project_.states(second_date),
              IsSupersetOf({Pair("oplog_daily", "succeeded"), Pair("user_daily", "succeeded"),
                            Pair("user_full", "succeeded"), Pair("user_merge", "succeeded")}));
  expect_reruns_to_change_nothing();
}

INSTANTIATE_TEST_SUITE_P(Own, WorkedExample, ::testing::ValuesIn(every_setting(checkout_path("etc/example"))),
                         ::testing::PrintToStringParamName());
#ifdef DAYSYNC_REFERENCE_EXAMPLE
INSTANTIATE_TEST_SUITE_P(Reference, WorkedExample,
                         ::testing::ValuesIn(every_setting(DAYSYNC_REFERENCE_EXAMPLE)),
                         ::testing::PrintToStringParamName());
#endif

class GuidesMergeStatement : public WorkedExample {};

TEST_P(GuidesMergeStatement, AsASqlNodeGivesTheSameTables) {
  // The merge node is the file's last.
  std::string yaml = configuration();
  start(yaml.erase(yaml.find("  user_merge:")) + merge_statement_node);
  play_both_dates();
  expect_final_tables();
  expect_reruns_to_change_nothing();
}

INSTANTIATE_TEST_SUITE_P(, GuidesMergeStatement,
                         ::testing::ValuesIn(every_setting(checkout_path("etc/example"))),
                         ::testing::PrintToStringParamName());

// What the source's engine has no part in.
class OperatedExample : public WorkedExample {};

TEST_P(OperatedExample, ParkingTheOnceNodesChangesNothing) {
  start(configuration());
  play("day1.sql", first_date);
  daysync({"skip", "oplog_history", "user_init"});
  play("day2.sql", second_date);
  expect_final_tables();
  expect_reruns_to_change_nothing();
}

TEST_P(OperatedExample, RerunsOfSingleNodesChangeNothing) {
  start(configuration());
  play_both_dates();
  std::vector<std::pair<std::string, std::string>> instances = {{"oplog_history", first_date},
                                                                {"user_init", first_date}};
  for (const char* date : {first_date, second_date}) {
    for (const char* node : {"oplog_daily", "user_full", "user_daily", "user_merge"})
      instances.emplace_back(node, date);
  }
  // Forwards and backwards, so any two are rerun in both orders.
  for (int pass = 0; pass < 2; ++pass) {
    for (const auto& [node, date] : instances) {
      SCOPED_TRACE(fmt::format("after the rerun of {} {} in pass {}", node, date, pass));
      daysync({"rerun", "--date", date, node});
      expect_final_tables();
    }
    std::ranges::reverse(instances);
  }
}

INSTANTIATE_TEST_SUITE_P(
    , OperatedExample,
    ::testing::Values(
        ExampleSetting{checkout_path("etc/example"), {Engine::mysql, Engine::postgresql}, Via::socket},
        ExampleSetting{checkout_path("etc/example"), {Engine::sqlite, Engine::sqlite}, Via::foreground}),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace daysync::testing
