# shellcheck shell=bash
# The servers, clients, test table and stopwatch that the sections share.

rows=${ROWS:-2000000}
repeats=${REPEATS:-3}
declare -A seconds

# Servers and clients

start_servers() {
  scratch=$(mktemp -d /tmp/daysync-bench-XXXXXX)
  servers=$PWD/scripts/servers
  trap finish EXIT
  chmod o+x "$scratch"
  "$servers" start "$scratch/servers" --durable
  # shellcheck source=/dev/null
  source "$scratch/servers/env"
  export MYSQL_PWD=$DAYSYNC_TEST_MYSQL_PASSWORD PGPASSWORD=$DAYSYNC_TEST_POSTGRESQL_PASSWORD
  mysql_address=daysync@127.0.0.1:$DAYSYNC_TEST_MYSQL_PORT
  postgres_address=daysync@127.0.0.1:$DAYSYNC_TEST_POSTGRESQL_PORT
  mysql_in mysql -e 'create database shop'
  psql_in postgres -c 'create database shop' -c 'create database dw'
  cd "$scratch" || exit
}

finish() {
  [[ -z ${daemon:-} ]] || kill "$daemon"
  "$servers" stop "$scratch/servers"
  rm -rf "$scratch"
}

mysql_in() {
  "$DAYSYNC_TEST_MYSQL_CLIENT" --no-defaults --host=127.0.0.1 --port="$DAYSYNC_TEST_MYSQL_PORT" --user=daysync \
    --default-character-set=utf8mb4 --max-allowed-packet=256M --batch --skip-column-names --quick "$@"
}

psql_in() {
  PGOPTIONS=--client-min-messages=warning "$DAYSYNC_TEST_POSTGRESQL_CLIENT" --no-psqlrc --quiet --no-align \
    --tuples-only --set=ON_ERROR_STOP=1 "postgresql://$postgres_address/$1" "${@:2}"
}

# sql CONNECTION STATEMENTS, for the connections of the configuration below.
sql() {
  case $1 in
    mysql) mysql_in shop -e "$2" | tr '\t' '|' ;;
    postgres) psql_in shop -f - <<<"$2" ;;
    dw) psql_in dw -f - <<<"$2" ;;
    sqlite) sqlite3 shop.db "$2" ;;
    local) sqlite3 local.db "$2" ;;
  esac
}

# Starts over with the nodes on standard input, and nothing in either warehouse.
new_project() {
  rm -rf state local.db*
  psql_in postgres -c 'drop database dw' -c 'create database dw'
  cat - /dev/fd/3 3<&0 >daysync.yaml <<END
timezone: UTC
state_dir: state
connections:
  mysql: {url: "mysql://$mysql_address/shop", password_env: MYSQL_PWD}
  postgres: {url: "postgresql://$postgres_address/shop", password_env: PGPASSWORD}
  sqlite: sqlite:shop.db
  dw: {url: "postgresql://$postgres_address/dw", password_env: PGPASSWORD}
  local: sqlite:local.db
nodes:
END
}

daysync() {
  "$DAYSYNC" "$@" >daysync.out 2>&1 || fail "daysync $* failed: $(tail -n 20 daysync.out)"
}

start_daemon() {
  "$DAYSYNC" serve "$@" 2>daemon.log &
  daemon=$!
  until curl --silent --fail --unix-socket state/daysync.sock --output /dev/null http://daysync/v1/history; do
    kill -0 "$daemon" || fail "the daemon ended: $(tail daemon.log)"
    sleep 0.01
  done
}

stop_daemon() {
  kill "$daemon"
  wait "$daemon"
  daemon=
}

# The table of orders: 20,000 a day from 1 January 2026, a quarter of them updated on some other day.

orders_columns='id bigint, customer_id int, coupon_id int, amount decimal(12,2), weight double precision,
  status varchar(16), name varchar(64), note varchar(128), order_date date, optime timestamp'

load_orders() {
  [[ ! -f orders.tsv ]] || return 0
  sql postgres "create table orders ($orders_columns);
    insert into orders select n, n * 6007 % 499979, nullif(n * 37 % 9001 * (n % 5 / 2), 0), n * 99991 % 9999991 / 100.0,
      n * 2750159 % 999983 / 991.0::float8, (array['NEW', 'PAID', 'SHIPPED', 'DONE', 'CANCELLED'])[1 + n * n % 11 % 5],
      (array['张伟', '陈晓燕', 'Ann Taylor', 'Bob Wilson', '刘志强', 'Eva Moore'])[1 + n % 6] || ' ' || n * 577 % 99991,
      (array['ring the bell twice, code ', 'parcel locker 12, code ', 'signature is required, code '])[1 + n % 3] || md5(n::text),
      date '2026-01-01' + ((n - 1) / 20000)::int,
      timestamp '2026-01-01' + interval '1 second' * (case n % 4 when 0 then n * 999983 % $rows else n - 1 end * 108 / 25)
    from generate_series(1::bigint, $rows) n;
    alter table orders add primary key (id); create index on orders (optime); vacuum (freeze, analyze) orders"
  psql_in shop -c 'copy orders to stdout' >orders.tsv
  mysql_in shop --local-infile -e "create table orders (${orders_columns/timestamp/datetime}, primary key (id));
    load data local infile 'orders.tsv' into table orders; create index optime on orders (optime); analyze table orders" >/dev/null
  sqlite3 shop.db "create table orders (${orders_columns/id bigint/id integer primary key})" '.mode tabs' \
    '.import orders.tsv orders' "update orders set coupon_id = null where coupon_id = '\\N'"
}

# fingerprint CONNECTION TABLE [CLAUSES]: a line that is the same for the same orders in every engine.
fingerprint() {
  local length=length
  [[ $1 != mysql ]] || length=char_length
  # The pipes into SQLite store a NULL as text; they are not held to that.
  sql "$1" "select count(*), sum(id), sum(customer_id), count(case when coupon_id between 1 and 9001 then 1 end),
    sum(cast(round(amount * 100) as integer)), sum(cast(floor(weight) as integer)),
    sum($length(status) + $length(name) + $length(note)), max(order_date), min(optime), max(optime) from $2 ${3:-}"
}

expect_same() {
  [[ -n $1 && $1 == "$2" ]] || fail "wrong result: expected $1, found $2"
}

# The stopwatch

# measure NAME PREPARE RUN CHECK: each of the last three is a command line. Only RUN is timed.
measure() {
  local times=() start round
  for ((round = 0; round < repeats; round++)); do
    eval "$2"
    psql_in postgres -c checkpoint && sync
    start=$EPOCHREALTIME
    eval "$3"
    times+=("$(calculate "$EPOCHREALTIME - $start")")
    eval "$4"
  done
  seconds[$1]=$(printf '%s\n' "${times[@]}" | sort -g | sed -n "$(((repeats + 1) / 2))p")
  printf '%-62s %9.3f s\n' "$1" "${seconds[$1]}"
}

calculate() {
  awk "BEGIN { printf \"%.6f\", $1 }"
}

# report WHAT VALUE UNIT COMPARISON TARGET, as in: report 'memory' 20 MB '<' 64
report() {
  local verdict=MISSED
  [[ $(calculate "($2 $4 $5)") == 0.* ]] || verdict=met
  printf '  -> %-57s %9.2f %-3s target %s %s: %s\n' "$1" "$2" "$3" "$4" "$5" "$verdict"
}

# faster OURS PEER TARGET, of two measurements.
faster() {
  report "against ${2##*: }" "$(calculate "${seconds[$2]} / ${seconds[$1]}")" x '>=' "$3"
}
