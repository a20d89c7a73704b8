-- Business date 2016-11-14: Lucy joins, Lily leaves, three people change department, and the log grows.

insert into user (uid, uname, gender, deptno, optime) values
  (6, 'Lucy', 'F', 105, '2016-11-14 10:00:00');

delete from user where uid = 5;

update user
set deptno = case uid when 2 then 101 when 3 then 104 when 4 then null end,
    optime = '2016-11-14 10:00:00'
where uid in (2, 3, 4);

insert into oplog (uname, action, status, optime) values
  ('Jim',  'Update', 'SUCCESS', '2016-11-14 00:00:00'),
  ('Kate', 'Delete', 'Failed',  '2016-11-14 00:00:00'),
  ('Lily', 'Drop',   'Failed',  '2016-11-14 00:00:00');
