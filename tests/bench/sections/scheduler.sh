# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# What daysync costs when the rows cost little: many nodes, many dates, many partitions, or nothing to do.
# PARTS picks some of: chain tables crowd idle backfill partitions. TABLES (1000) and DAYS (365) scale them.

expect_succeeded() { expect_same "$1 succeeded." "$(grep -E '^[0-9]+ [a-z]+[.,]' daysync.out)"; }
daemon_megabytes() { calculate "$(awk '/^VmHWM/ { print $2 }' "/proc/$daemon/status") / 1024"; }
day_after() { date -u -d "$1 + $2 days" +%Y%m%d; }

# report_milliseconds MEASUREMENT COUNT WHAT TARGET
report_milliseconds() { report "$3" "$(calculate "1000 * ${seconds[$1]} / $2")" ms '<' "$4"; }

bench_chain() {
  local length=500 name
  new_project < <(
    echo "  n1: {kind: shell, command: 'echo 1 >> order'}"
    for ((n = 2; n <= length; n++)); do echo "  n$n: {kind: shell, command: 'echo $n >> order', after: n$((n - 1))}"; done
  )
  for name in 'in the foreground' 'through the socket'; do
    [[ $name != *socket ]] || start_daemon --no-schedule
    measure "a chain of $length nodes: $name" 'rm -f order' 'daysync rerun --date 20260101' \
      'expect_same "$(seq "$length")" "$(<order)"'
    report_milliseconds "a chain of $length nodes: $name" "$length" 'a node' 10
  done
  stop_daemon
}

pipe_small_table() {
  mysql_in shop -e "select * from small_$1" |
    psql_in dw -1 -c "drop table if exists small_$1; create table small_$1 ($small_columns)" -c "copy small_$1 from stdin"
}

# Four at a time, as daysync's default `workers`.
pipe_small_tables() {
  local lane lanes=()
  for lane in 1 2 3 4; do
    for ((n = lane; n <= tables; n += 4)); do pipe_small_table "$n"; done &
    lanes+=($!)
  done
  for lane in "${lanes[@]}"; do wait "$lane"; done
}

small_fingerprints() {
  seq -f 'select count(*), sum(id), sum(amount), max(name), max(optime) from small_%.0f;' "$tables" >fingerprints.sql
  if [[ $1 == dw ]]; then psql_in dw -f fingerprints.sql; else mysql_in shop <fingerprints.sql | tr '\t' '|'; fi
}

small_project() {
  new_project < <(seq "$tables" | sed 's/.*/  small_&: {kind: full, from: mysql.small_&, to: dw.small_&}/')
}

bench_tables() {
  local tables=${TABLES:-1000} small_columns='id int, name varchar(64), amount decimal(12,2), optime timestamp' expected
  local check='expect_same "$expected" "$(small_fingerprints dw)"' name="${TABLES:-1000} small tables"
  seq "$tables" | sed "s/.*/create table small_& (${small_columns/timestamp/datetime}, primary key (id)); \
    insert into small_& select seq, md5(seq * &), seq * & \/ 7, '2026-01-01' + interval seq * & second from seq_1_to_100;/" |
    mysql_in shop
  expected=$(small_fingerprints mysql)
  measure "$name, first night: daysync" small_project 'daysync run --date 20260101' "expect_succeeded $tables; $check"
  measure "$name, a later night: daysync" : 'daysync run --date "$(day_after 20260102 "$round")"' \
    "expect_succeeded $tables; $check"
  measure "$name, first night: a loop of pipes" small_project pipe_small_tables "$check"
  measure "$name, a later night: a loop of pipes" : pipe_small_tables "$check"
  faster "$name, first night: daysync" "$name, first night: a loop of pipes" 2
  faster "$name, a later night: daysync" "$name, a later night: a loop of pipes" 2
  seq -f 'drop table small_%.0f;' "$tables" | mysql_in shop
}

# Every node has succeeded on the 365 dates up to $1, and has the runs that the default retention keeps.
fill_history() {
  local last=$(($(date -u -d "$1" +%s) / 86400))
  sqlite3 state/history.db >/dev/null <<END
pragma cache_size = -500000;
begin;
create temp table names as select 'job_' || value as node from generate_series(1, $nodes) order by 1;
insert into instances (node, day, state, reason, hint, row_count, changed_at, provisional, late, marked_done, ever_done,
    scheduled, named, forced, again, retries, failures, token, repair, cause, seen)
  select node, value, 'succeeded', '100 rows into public.' || node, '', 100, (value + 1) * 86400000000, 0, 0, 0, 1, 1, 0, 0, 0, 2, 0, '', 0, '', 0
  from generate_series($last - 364, $last) cross join names;
insert into runs (node, day, token, try, triggered_by, started_at, ended_at, state, reason, row_count, job_hash)
  select node, day, hex(randomblob(16)), 1, 'schedule', changed_at, changed_at + 1000000, state, reason, row_count, ''
  from instances where day > $last - 90 order by day, node;
commit;
END
}

# measure_status WHEN DATE CHECK, where CHECK is a jq filter that must hold of the instances.
measure_status() {
  local form wanted=$3
  for form in '' ' --json'; do
    measure "$nodes nodes: status$form, $1" : "daysync status --date $2$form" \
      'if [[ $form ]]; then jq -e ".instances | length == $nodes and ($wanted)" daysync.out >/dev/null; else grep -qE "[0-9]+ (succeeded|waiting)\." daysync.out; fi'
    report_milliseconds "$nodes nodes: status$form, $1" 1 'the whole command' 100
  done
}

bench_crowd() {
  local nodes=10000 yesterday
  yesterday=$(date -u -d yesterday +%Y%m%d)
  # In chains of ten: a copy, and nine commands after it.
  new_project < <(for ((n = 1; n <= nodes; n++)); do
    if ((n % 10 == 1)); then
      echo "  job_$n: {kind: full, from: sqlite.tiny, to: dw.job_$n, partition: 'ds=\${bizdate}', lifecycle: 30}"
    else
      echo "  job_$n: {kind: shell, command: 'sleep 0.02', after: job_$((n - 1))}"
    fi
  done)
  sql sqlite 'create table if not exists tiny as select value as id from generate_series(1, 100)'
  daysync status
  fill_history "$yesterday"
  measure "$nodes nodes: start" '[[ -z ${daemon:-} ]] || stop_daemon' start_daemon 'grep -q "serving $nodes nodes" daemon.log'
  report_milliseconds "$nodes nodes: start" 1 'until it answers' 2000
  measure_status idle "$yesterday" 'all(.state == "succeeded")'
  daysync rerun --date "$yesterday" --no-wait
  measure_status 'under load' "$yesterday" 'any(.state == "running")'
  report 'the most memory that the daemon has had' "$(daemon_megabytes)" MB '<' 100
  stop_daemon
}

bench_idle() {
  local before
  wakeups() { cat "/proc/$daemon/task/"*/status | awk '/ctxt_switches/ { sum += $2 } END { print sum }'; }
  # Its next date falls due in about twelve hours.
  new_project < <(seq -f "  n%.0f: {kind: shell, command: 'true', schedule: '$(date -u -d '+12 hours' +%H:%M)'}" 20)
  start_daemon
  daysync run
  sleep 1
  before=$(wakeups)
  sleep 15
  echo 'a small daemon, idle for 15 s'
  report 'wake-ups' "$(($(wakeups) - before))" '' '<' 1
  report 'the most memory that it has had' "$(daemon_megabytes)" MB '<' 20
  stop_daemon
}

# The example's nodes, from MySQL into the warehouse $1.
example_project() {
  new_project < <(sed "1,/^nodes:/d; s/ rds\./ mysql./; s/ dw\./ $1./" "$bench/../../etc/example/daysync.yaml")
}

bench_backfill() {
  local first=20100101 usual=${DAYS:-365} days to repeats=1
  sql mysql "create table oplog (optime datetime, uname varchar(50), action varchar(50), key (optime));
    insert into oplog select timestamp('$first') + interval seq hour, md5(seq), 'SELECT' from seq_0_to_$((240 * usual));
    create table user (uid int primary key, uname varchar(50), optime datetime);
    insert into user select seq, md5(seq), timestamp('$first') + interval seq * seq % $((10 * usual)) day from seq_1_to_200"
  for to in dw local; do
    for days in "$usual" $((10 * usual)); do
      measure "a backfill into $to: $days days" "example_project $to" \
        "daysync run --date $first --to $(day_after "$first" $((days - 1)))" \
        'expect_same "$((24 * days))|$days|$((200 * days))|20100" "$(sql "$to" "select count(*), count(distinct ds),
          (select count(*) from ods_user_full), (select sum(uid) from dw_user_inc) from ods_oplog")"'
    done
    report 'ten times the days' \
      "$(calculate "${seconds[a backfill into $to: $days days]} / ${seconds[a backfill into $to: $usual days]}")" x '<=' 10
  done
  sql mysql 'drop table oplog, user'
}

bench_partitions() {
  local first=20100101 count to
  sql mysql "create table daily (id int primary key, optime datetime, key (optime));
    insert into daily select seq, timestamp('$first') + interval seq hour from seq_0_to_80000"
  for to in dw local; do
    new_project <<<"  daily: {kind: incremental, from: mysql.daily, cursor: optime, to: $to.daily, partition: 'ds=\${bizdate}', lifecycle: 9000}"
    for count in 30 3000; do
      daysync run --date "$first" --to "$(day_after "$first" $((count - 1)))"
      measure "one more date into $to: $count partitions" 'next=$(day_after "$first" $((count + round)))' \
        'daysync run --date "$next"' 'expect_succeeded 1; expect_same 24 "$(sql "$to" "select count(*) from daily where ds = '\''$next'\''")"'
    done
    report 'a hundred times the partitions' \
      "$(calculate "${seconds[one more date into $to: 3000 partitions]} / ${seconds[one more date into $to: 30 partitions]}")" x '<=' 2
  done
  sql mysql 'drop table daily'
}

for part in ${PARTS:-chain tables crowd idle backfill partitions}; do "bench_$part"; done
