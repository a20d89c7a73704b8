# shellcheck shell=bash disable=SC2016,SC2154
# Tables unlike the orders, from MySQL, each at one size and at ten times that. A run should grow no faster than its rows.

wide=$(for column in {1..299}; do printf 'seq * %s %% 99991 as c%s,' "$column" "$column"; done)
sparse=$(for column in {1..40}; do printf 'if(seq %% 41 = %s, md5(seq), null) as c%s,' "$column" "$column"; done)
decimals=$(for column in {1..8}; do printf 'cast(seq / %s.7 as decimal(38,12)) as c%s,' "$column" "$column"; done)

# Its name, its rows for each 2,000,000 orders, its key, and its columns. Each has a column c1.
shapes=(
  'three_columns|400000|id|seq as id, seq % 97 as c1, md5(seq) as c2'
  "three_hundred_columns|10000|id|seq as id, ${wide%,}"
  'long_text|1000|id|seq as id, repeat(md5(seq), 1000) as c1'
  'blobs_of_50_mb|1|id|seq as id, cast(repeat(md5(seq), 1562500) as binary) as c1'
  "mostly_null|100000|id|seq as id, ${sparse%,}"
  "decimals|100000|id|seq as id, ${decimals%,}"
  'text_key|100000|id|md5(seq) as id, seq as c1'
  'composite_key|100000|region, id|concat(char(65 + seq % 7 using utf8mb4), 1) as region, seq as id, md5(seq) as c1'
)

same_lengths() {
  local as_text=c1
  [[ $1 != dw || $name == blobs* ]] || as_text='c1::text'
  expect_same "$(sql mysql 'select count(*), sum(length(c1)) from shape')" \
    "$(sql "$1" "select count(*), sum(length($as_text)) from $2")"
}

time_shape() {
  sql mysql "create or replace table shape (primary key ($key)) select $columns from seq_1_to_$count"
  new_project <<'END'
  postgres: {kind: full, from: mysql.shape, to: dw.copied}
  sqlite: {kind: full, from: mysql.shape, to: local.copied}
  indexed: {kind: full, from: mysql.shape, to: dw.made_by_a_user}
  mirror: {kind: mirror, from: mysql.shape, to: dw.mirrored}
END
  measure "$name x$factor: postgres" : 'daysync rerun --date 20260101 postgres' 'same_lengths dw copied'
  measure "$name x$factor: sqlite" : 'daysync rerun --date 20260101 sqlite' 'same_lengths local copied'
  sql dw "create table made_by_a_user (like copied, primary key ($key))"
  start_daemon --no-schedule
  measure "$name x$factor: indexed, by socket" : 'daysync rerun --date 20260101 indexed' 'same_lengths dw made_by_a_user'
  daysync run --date 20260101 mirror
  measure "$name x$factor: mirror, by socket" 'sql mysql "delete from shape order by $key limit $((count / 1000))"' \
    'daysync rerun --date 20260101 mirror' 'same_lengths dw mirrored'
  stop_daemon
}

for shape in "${shapes[@]}"; do
  IFS='|' read -r name base key columns <<<"$shape"
  for factor in 1 10; do
    count=$((factor * ((base * rows + 1999999) / 2000000)))
    time_shape
  done
  for work in postgres sqlite 'indexed, by socket' 'mirror, by socket'; do
    report "growth, $work" "$(calculate "${seconds[$name x10: $work]} / ${seconds[$name x1: $work]}")" x '<=' 12
  done
done
sql mysql 'drop table shape'
