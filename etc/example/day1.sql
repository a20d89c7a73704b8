-- The shop when business date 2016-11-13 is loaded, for SQLite or MySQL.

create table user (
  uid    int,
  uname  varchar(50),
  deptno int,
  gender varchar(1),
  optime datetime
);

insert into user (uid, uname, gender, deptno, optime) values
  (1, 'LiLei', 'M', 100,  '2016-11-13 00:00:00'),
  (2, 'HanMM', 'F', null, '2016-11-13 00:00:00'),
  (3, 'Jim',   'M', 102,  '2016-11-12 00:00:00'),
  (4, 'Kate',  'F', 103,  '2016-11-12 00:00:00'),
  (5, 'Lily',  'F', 104,  '2016-11-11 00:00:00');

create table oplog (
  optime datetime,
  uname  varchar(50),
  action varchar(50),
  status varchar(10)
);

insert into oplog (uname, action, status, optime) values
  ('LiLei', 'SELECT', 'SUCCESS', '2016-11-11 00:00:00'),
  ('HanMM', 'DESC',   'SUCCESS', '2016-11-12 00:00:00');
