#include <fmt/format.h>

#include "tests/daemon/daemon_project.hpp"

namespace daysync::testing {
namespace {

// One worker, and a warehouse table whose trigger notes which session wrote each row, and what it found
// there.
class Handover : public ::testing::Test {
 protected:
  Handover() {
    dw.execute(R"(
      create table source as select 1 as id;
      create table seen (id int, ds text, session int, mark text, locks int);
      create function note() returns trigger language plpgsql as $$ begin
        create temp table scratch ();
        new.session = pg_backend_pid();
        new.mark = coalesce(current_setting('test.mark', true), '');
        new.locks = (select count(*) from pg_locks where locktype = 'advisory' and objid = 7 and pid = pg_backend_pid());
        perform set_config('test.mark', 'left over', false), pg_advisory_lock(7);
        if new.ds = 'bad' then raise 'refused'; end if;
        while new.ds = 'slow' loop perform pg_sleep(0.02); end loop;
        return new;
      end $$;
      create trigger note before insert on seen for each row execute function note())");
  }

  void define(const std::string& nodes) const {
    project.define(nodes, fmt::format("workers: 1\nconnections: {{dw: '{}'}}\n", dw.url()));
  }
  static std::string copy(const std::string& name, const std::string& more = "") {
    return fmt::format("  {0}: {{kind: full, from: dw.source, to: dw.seen, partition: ds={0}{1}}}\n", name,
                       more);
  }
  TextCell sessions() const { return dw.value("select count(distinct session) from seen"); }

  TestDatabase dw{Engine::postgresql};
  DaemonProject project;
};

TEST_F(Handover, CopiesInARowShareASessionButNothingThatIsLeftInIt) {
  define(copy("a") + copy("b") + copy("c"));
  project.out({"run", "--date", day});
  EXPECT_EQ(sessions(), "1");
  EXPECT_EQ(dw.lines("select ds, mark, locks from seen order by ds"), Lines({"a||0", "b||0", "c||0"}));
  const std::string log = project.out({"logs", "b"});
  EXPECT_THAT(log, HasSubstr("'b'"));
  EXPECT_THAT(log, Not(HasSubstr("'c'")));
}

TEST_F(Handover, ASessionIsNotUsedAfterAFailureOrByAScript) {
  define(copy("a") + copy("bad") + copy("c") +
         "  d: {kind: sql, connection: dw, sql: \"insert into seen (ds) values ('d')\"}\n" + copy("e"));
  project.out({"run", "--date", day}, 1);
  EXPECT_EQ(dw.lines("select ds from seen order by ds"), Lines({"a", "c", "d", "e"}));
  EXPECT_EQ(sessions(), "4");
}

TEST_F(Handover, ALaterRunHasItsOwnTimeout) {
  define(copy("a") + copy("slow", ", timeout: 300ms") + copy("c"));
  project.out({"run", "--date", day}, 1);
  EXPECT_EQ(project.instance("slow").at("reason"), "timed out after 300ms");
  EXPECT_EQ(dw.lines("select ds from seen order by ds"), Lines({"a", "c"}));
}

TEST_F(Handover, NoWorkerOrSessionOutlastsTheWork) {
  define(copy("a") + copy("b"));
  const pid_t daemon = project.start_daemon().pid();
  project.out({"run", "--date", day});
  EXPECT_TRUE(eventually([&] { return children_of(daemon).empty(); }));
  EXPECT_TRUE(eventually([&] {
    return dw.value("select count(*) from pg_stat_activity where pid in (select session from seen)") == "0";
  }));
}

}  // namespace
}  // namespace daysync::testing
