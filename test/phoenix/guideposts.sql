-- 1,024 rows in one region, which guideposts divide.
CREATE TABLE t_guideposts.marked (n INTEGER PRIMARY KEY, filler VARCHAR) GUIDE_POSTS_WIDTH=20000;
UPSERT INTO t_guideposts.marked VALUES (0, LPAD('x', 100, 'x'));
UPSERT INTO t_guideposts.marked SELECT n + 1, filler FROM t_guideposts.marked WHERE n < 1;
UPSERT INTO t_guideposts.marked SELECT n + 2, filler FROM t_guideposts.marked WHERE n < 2;
UPSERT INTO t_guideposts.marked SELECT n + 4, filler FROM t_guideposts.marked WHERE n < 4;
UPSERT INTO t_guideposts.marked SELECT n + 8, filler FROM t_guideposts.marked WHERE n < 8;
UPSERT INTO t_guideposts.marked SELECT n + 16, filler FROM t_guideposts.marked WHERE n < 16;
UPSERT INTO t_guideposts.marked SELECT n + 32, filler FROM t_guideposts.marked WHERE n < 32;
UPSERT INTO t_guideposts.marked SELECT n + 64, filler FROM t_guideposts.marked WHERE n < 64;
UPSERT INTO t_guideposts.marked SELECT n + 128, filler FROM t_guideposts.marked WHERE n < 128;
UPSERT INTO t_guideposts.marked SELECT n + 256, filler FROM t_guideposts.marked WHERE n < 256;
UPSERT INTO t_guideposts.marked SELECT n + 512, filler FROM t_guideposts.marked WHERE n < 512;
UPDATE STATISTICS t_guideposts.marked;
