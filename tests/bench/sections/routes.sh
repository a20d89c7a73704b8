# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# A full copy on each route. Every contestant starts with an empty target.

load_orders
expected=$(fingerprint postgres orders)
new_project < <(for from in mysql postgres sqlite; do
  for to in dw local; do echo "  ${from}_$to: {kind: full, from: $from.orders, to: $to.orders}"; done
done)

drop_orders() {
  if [[ $1 == dw ]]; then sql dw 'drop table if exists orders'; else rm -f local.db*; fi
}

empty_orders() {
  drop_orders "$1"
  sql "$1" "create table orders ($orders_columns)"
}

# contest FROM TO NAME PREPARE RUN
contest() {
  measure "$1 to $2: $3" "$4 $2" "$5" "expect_same \"\$expected\" \"\$(fingerprint $2 orders)\""
}

ours() {
  contest "$1" "$2" daysync drop_orders "daysync rerun --date 20260101 $1_$2"
}

into_postgres() { psql_in dw -c "copy orders from stdin ($1)"; }
into_sqlite() { sqlite3 local.db '.mode tabs' '.import /dev/stdin orders'; }
from_sqlite() { sqlite3 -tabs -nullvalue NULL shop.db 'select * from orders'; }

with_pgloader() {
  pgloader --quiet --root-dir "$scratch/pgloader" /dev/stdin >pgloader.out 2>&1 <<END
load database from mysql://${mysql_address/@/:$MYSQL_PWD@}/shop into postgresql://$postgres_address/dw
with data only including only table names matching 'orders' alter schema 'shop' rename to 'public';
END
}

with_pgcopydb() {
  printf '[include-only-table]\npublic.orders\n' >pgcopydb.ini
  rm -rf pgcopydb
  PATH=${DAYSYNC_TEST_POSTGRESQL_CLIENT%/*}:$PATH pgcopydb copy table-data --dir "$scratch/pgcopydb" --filters pgcopydb.ini \
    --source "postgresql://$postgres_address/shop" --target "postgresql://$postgres_address/dw" >pgcopydb.out 2>&1
}

psql_in shop -c 'copy orders to stdout (format binary)' >orders.binary
contest file dw 'floor, one binary COPY' empty_orders 'into_postgres "format binary" <orders.binary'

ours mysql dw
contest mysql dw 'daysync, replacing the last copy' : 'daysync rerun --date 20260101 mysql_dw'
contest mysql dw 'mariadb | psql' empty_orders "mysql_in shop -e 'select * from orders' | into_postgres \"null 'NULL'\""
contest mysql dw pgloader empty_orders with_pgloader
faster 'mysql to dw: daysync' 'mysql to dw: mariadb | psql' 2
faster 'mysql to dw: daysync' 'mysql to dw: pgloader' 7

ours postgres dw
contest postgres dw 'binary psql | psql' empty_orders \
  'psql_in shop -c "copy orders to stdout (format binary)" | into_postgres "format binary"'
contest postgres dw pgcopydb empty_orders with_pgcopydb
faster 'postgres to dw: daysync' 'postgres to dw: binary psql | psql' 1
faster 'postgres to dw: daysync' 'postgres to dw: pgcopydb' 2

ours mysql local
contest mysql local 'daysync, replacing the last copy' : 'daysync rerun --date 20260101 mysql_local'
contest mysql local 'mariadb | .import' empty_orders 'mysql_in shop -e "select * from orders" | into_sqlite'
faster 'mysql to local: daysync' 'mysql to local: mariadb | .import' 3

ours postgres local
contest postgres local 'psql | .import' empty_orders 'psql_in shop -c "copy orders to stdout" | into_sqlite'
faster 'postgres to local: daysync' 'postgres to local: psql | .import' 3

ours sqlite dw
contest sqlite dw 'sqlite3 | psql' empty_orders "from_sqlite | into_postgres \"null 'NULL'\""
faster 'sqlite to dw: daysync' 'sqlite to dw: sqlite3 | psql' 2

ours sqlite local
contest sqlite local 'sqlite3 | .import' empty_orders 'from_sqlite | into_sqlite'
faster 'sqlite to local: daysync' 'sqlite to local: sqlite3 | .import' 2
