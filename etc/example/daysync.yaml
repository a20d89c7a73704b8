# The three recipes of Alibaba's DataWorks guide to incremental sync. To play them by hand, in an empty folder:
#
#   daysync init                       # writes this file, and makes shop.db from day1.sql
#   daysync run --date 20161113
#   sqlite3 shop.db < day2.sql && daysync run --date 20161114
#   sqlite3 warehouse.db 'select * from dw_user_inc'

timezone: Asia/Shanghai
state_dir: state

connections:
  rds: sqlite:shop.db       # or mysql://... or postgresql://...
  dw: sqlite:warehouse.db   # or postgresql://...

nodes:
  # Recipe 1, for a log. The first partition takes the whole past, and each later one its own day.
  oplog_history:
    kind: full
    from: rds.oplog
    to: dw.ods_oplog
    partition: ds=${bdp.system.bizdate}
    # Rows written since midnight belong to the next date.
    where: optime < '${yyyy-mm-dd+1}'
    schedule: once

  oplog_daily:
    kind: incremental
    from: rds.oplog
    to: dw.ods_oplog
    partition: ds=${bdp.system.bizdate}
    # Sent to the source as a range, which an index can serve.
    where: date_format(optime,'%Y%m%d')=${bdp.system.bizdate}

  # Recipe 2, for a table that is updated. Each partition is a complete copy, kept for 30 days.
  user_full:
    kind: full
    from: rds.user
    to: dw.ods_user_full
    partition: ds=${bdp.system.bizdate}
    lifecycle: 30

  # Recipe 3, for such a table when it is too big to copy nightly. One complete copy, then each day's changed rows
  # are folded into it. A row deleted at the source stays.
  user_init:
    kind: full
    from: rds.user
    to: dw.dw_user_inc
    schedule: once

  user_daily:
    kind: incremental
    from: rds.user
    to: dw.ods_user_inc
    where: date_format(optime,'%Y%m%d')=$<bdp.system.bizdate>

  user_merge:
    kind: merge
    from: dw.ods_user_inc
    to: dw.dw_user_inc
    key: uid
    after: user_init
