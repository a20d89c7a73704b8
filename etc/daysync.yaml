# yaml-language-server: $schema=/usr/share/daysync/daysync.schema.json
# daysync's configuration. After a change:
#
#   daysync check              # names every mistake, with its line
#   systemctl reload daysync
#
# configuration.md in /usr/share/doc/daysync lists every key, and /usr/share/daysync/example is a worked example.
# `daysync init` writes a file like this from a database, and `daysync import` from DataX or DataWorks jobs.

# History, run logs and the socket. The service may write nowhere else.
state_dir: /var/lib/daysync

# Where a business day begins. The default is this machine's zone.
#timezone: Asia/Shanghai

# How many runs may go on at once.
#workers: 4

# Days that runs and their logs are kept, or forever.
#retention: 90

# The web page and Prometheus metrics. The token is in /var/lib/daysync/web.token; see web.md.
#web: 127.0.0.1:7411

# More connections and nodes, relative to this file.
#include: [jobs/*.yaml]

# What a node gets unless it says otherwise. These are the built-in values.
#defaults:
#  schedule: "00:30"
#  retries: 2
#  retry_delay: 2m
#  timeout: 6h

# Who is told of a failure, of a node that misses its `deadline`, and of the recovery. Try it: daysync test-alert
#alerts:
#  ops:
#    kind: slack
#    url_file: /run/credentials/daysync.service/slack

#connections:
#  rds:
#    url: mysql://sync@127.0.0.1:3306/shop
#    # Handed over by LoadCredential=rds:FILE in the unit; see service.md.
#    password_file: /run/credentials/daysync.service/rds
#    max_runs: 2
#    max_rate: 20MB/s
#  dw: sqlite:/var/lib/daysync/warehouse.db

#nodes:
#  # A log: all earlier rows on the first night, then one partition a day.
#  oplog:
#    kind: incremental
#    from: rds.oplog
#    cursor: optime
#    first_run: history
#    to: dw.ods_oplog
#    partition: ds=${bizdate}
#
#  # A table that is updated: a snapshot every night, kept for 30 days.
#  users:
#    kind: full
#    from: rds.user
#    to: dw.ods_user
#    partition: ds=${bizdate}
#    lifecycle: 30
#    checks: {min_rows: 1, unique: uid}
#    deadline: "07:00"
#
#  # Every other table, kept equal to its source, once the replica has passed midnight. See tables.md.
#  ods:
#    kind: mirror
#    from: rds.*
#    cursor: auto
#    to: dw.ods_${table}
#    wait_for: select max(ts) >= '${yyyy-mm-dd+1}' from heartbeat
