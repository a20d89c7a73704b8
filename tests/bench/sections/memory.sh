# shellcheck shell=bash disable=SC2154
# The most memory that any one process of a command takes, for each kind of work, and for ten times the rows.

new_project <<'END'
  copy: {kind: full, from: mysql.narrow, to: dw.copied}
  copy_local: {kind: full, from: mysql.narrow, to: local.copied}
  increment: {kind: incremental, from: mysql.narrow, cursor: optime, to: dw.increment, partition: "ds=${bizdate}"}
  merge: {kind: merge, from: dw.increment, to: dw.merged, key: id}
  mirror: {kind: mirror, from: mysql.narrow, to: dw.mirrored, checks: {unique: label}}
END

# peak NAME ARGUMENTS...
peak() {
  /usr/bin/time --format='%M %e' --output=peak "$DAYSYNC" "${@:2}" >daysync.out 2>&1 || fail "$1: $(tail daysync.out)"
  read -r kilobytes elapsed <peak
  report "$count rows, $1 ($elapsed s)" "$(calculate "$kilobytes / 1024")" MB '<' 64
}

for count in "$rows" $((rows * 10)); do
  rm -rf state local.db*
  sql dw 'drop table if exists copied, increment, merged, mirrored'
  sql mysql "create or replace table narrow (id bigint primary key, label varchar(20), optime datetime)
    select seq as id, concat('row ', seq) as label, timestamp '2026-01-01 12:00:00' as optime from seq_1_to_$count"
  peak 'full into PostgreSQL' run --date 20260101 copy
  peak 'full into SQLite' run --date 20260101 copy_local
  peak verify verify --date 20260101 copy
  daysync run --date 20260101 --to 20260102 increment
  peak 'an older increment again' rerun --date 20260101 increment --only
  peak merge run --date 20260101 merge
  daysync run --date 20260101 mirror
  sql mysql 'delete from narrow where id % 10000 = 0'
  peak 'mirror of whole rows, with a check' run --date 20260102 mirror
  expect_same "$count|$count|$(sql mysql 'select count(*) from narrow')" \
    "$(sql local 'select count(*) from copied')|$(sql dw 'select count(*), (select count(*) from mirrored) from merged')"
done
sql mysql 'drop table narrow'
