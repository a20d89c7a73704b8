# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# The nightly work on a big table: one day's rows, a merge, a mirror and a verify, from MySQL into PostgreSQL.

load_orders
sql mysql 'create table live like orders; insert into live select * from orders'
new_project <<'END'
  day:
    kind: incremental
    from: mysql.orders
    where: date_format(optime,'%Y%m%d')=${bdp.system.bizdate}
    to: dw.by_day
    partition: ds=${bdp.system.bizdate}
  copy: {kind: full, from: mysql.live, to: dw.copied}
  seed: {kind: full, schedule: once, from: mysql.live, to: dw.merged}
  increment: {kind: incremental, from: mysql.live, cursor: optime, to: dw.increment}
  merge: {kind: merge, from: dw.increment, to: dw.merged, key: id}
  mirror: {kind: mirror, from: mysql.live, cursor: optime, to: dw.mirrored}
END

filter="date_format(optime,'%Y%m%d')=20260103"
expected=$(fingerprint mysql orders "where $filter")
measure 'one day: daysync' : 'daysync rerun --date 20260103 day' 'expect_same "$expected" "$(fingerprint dw by_day)"'
measure 'one day: the pipe with the filter as written' 'sql dw "drop table if exists piped; create table piped ($orders_columns)"' \
  "mysql_in shop -e \"select * from orders where \$filter\" | psql_in dw -c \"copy piped from stdin (null 'NULL')\"" \
  'expect_same "$expected" "$(fingerprint dw piped)"'
faster 'one day: daysync' 'one day: the pipe with the filter as written' 5

today=20260501
# A day passes, on which another scattered 1% of the rows change.
change_a_day() {
  today=$(date -d "$today + 1 day" +%Y%m%d)
  sql mysql "update live set amount = amount + 1, optime = timestamp('$today') + interval id % 86400 second
    where id % 100 = $today % 100"
}
same_as_live() { expect_same "$(fingerprint mysql live)" "$(fingerprint dw "$1")"; }

daysync run --date "$today" merge
sql dw 'create table joined as select * from merged; vacuum analyze'
measure 'merge of 1%: daysync' 'change_a_day; daysync run --date "$today" increment' 'daysync run --date "$today" merge' \
  'same_as_live merged'
cases=$(for column in id customer_id coupon_id amount weight status name note order_date optime; do
  printf 'case when b.id is not null then b.%s else a.%s end as %s,' "$column" "$column" "$column"
done)
measure "merge of 1%: the guide's full outer join" 'sql dw "drop table if exists rejoined; analyze increment"' \
  'sql dw "create table rejoined as select ${cases%,} from joined a full outer join increment b on a.id = b.id"' \
  'expect_same "$rows" "$(sql dw "select count(*) from rejoined")"'
faster 'merge of 1%: daysync' "merge of 1%: the guide's full outer join" 4

bytes_sent() { sql mysql "show global status like 'Bytes_sent'" | cut -d '|' -f 2; }
measure 'mirror: a full copy' 'before=$(bytes_sent)' 'daysync rerun --date "$today" copy' \
  'copy_bytes=$(($(bytes_sent) - before)); same_as_live copied'
measure 'verify: daysync' : 'daysync verify --date "$today" copy' :
report 'verify, as a share of the full copy' "$(calculate "${seconds[verify: daysync]} / ${seconds[mirror: a full copy]}")" x '<=' 2

daysync run --date "$today" mirror
measure 'mirror: 1% changed and 0.01% deleted' \
  'change_a_day; sql mysql "delete from live where id % 10000 = $today % 10000"; before=$(bytes_sent)' \
  'daysync run --date "$today" mirror' 'mirror_bytes=$(($(bytes_sent) - before)); same_as_live mirrored'
report 'time, as a share of the full copy' \
  "$(calculate "${seconds[mirror: 1% changed and 0.01% deleted]} / ${seconds[mirror: a full copy]}")" x '<=' 0.667
report 'bytes from the source, as a share of the full copy' "$(calculate "100 * $mirror_bytes / $copy_bytes")" % '<=' 5
sql mysql 'drop table live'
