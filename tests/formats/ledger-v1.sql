BEGIN TRANSACTION;
CREATE TABLE attempts (
        id TEXT PRIMARY KEY, at REAL NOT NULL, worktree TEXT NOT NULL, change TEXT NOT NULL, verdict TEXT NOT NULL,
        family TEXT NOT NULL, signature TEXT NOT NULL, error TEXT NOT NULL, command TEXT NOT NULL,
        harness TEXT NOT NULL, session TEXT NOT NULL, model TEXT NOT NULL, source TEXT NOT NULL,
        previews TEXT NOT NULL, parts TEXT NOT NULL, proof TEXT NOT NULL,
        solved_at REAL, retired_at REAL, receipt TEXT NOT NULL, retired_by TEXT NOT NULL);
INSERT INTO "attempts" VALUES('006fc14939ea',1.79820590509242510799e+09,'','eb206c776086','failed','python-test','53bf97a191daf97b','test_calc.Add.test_add: AssertionError: 6 != 5','python -m unittest','claude-code','s','','','{"calc.py":"- return a - b\n+ return a * b"}','[{"added":[{"at":1,"own":[2],"tokens":[949726,132376,502849,742562],"without_literals":"e58977ea8b40","without_names":"b78726fb7c5c"}],"after":["4ab2c11e1bf4","e58977ea8b40"],"before":["4ab2c11e1bf4","20de2ad8b21a"],"cuts":[],"edges":[2,1],"gaps":[],"modulus":0,"path":"calc.py","place":"add","removed":["20de2ad8b21a"],"undone":["659ebb5948148dab"]}]','{"check":{"built":true,"failed_count":1,"failures":[["test_calc.py::Add::test_add","test_calc.Add.test_add",[["test_calc.py",8]]]],"head":["unittest","python-test","test","fail"],"launcher":"0b2a84e143eaa1e8","layout_only":false,"partial":false,"passed_count":0,"scope":["python-test .","",[],[],false],"setting":"a5d446293f99c6b3","signature":"53bf97a191daf97b","stopped":false,"unsettled":[]},"first":true,"origin":"194055403a92cb8a","prints":false,"shown_before":null,"surroundings":"006fc14939ea","tree":"f7756233e950aa43"}',NULL,NULL,'','');
INSERT INTO "attempts" VALUES('fa5134ffcd2a',1.79820590528434515005e+09,'','0063273998df','failed','python-test','02a518732da28f27','test_calc.Add.test_add: AssertionError: 0.6666666666666666 != 5','python -m unittest','claude-code','s','','','{"calc.py":"- return a * b\n+ return a / b"}','[{"added":[{"at":1,"own":[2],"tokens":[949726,132376,874702,742562],"without_literals":"87766e5ecf7e","without_names":"1e48e7954b1c"}],"after":["4ab2c11e1bf4","87766e5ecf7e"],"before":["4ab2c11e1bf4","e58977ea8b40"],"cuts":[],"edges":[2,1],"gaps":[],"modulus":0,"path":"calc.py","place":"add","removed":["e58977ea8b40"],"undone":["659ebb5948148dab"]}]','{"check":{"built":true,"failed_count":1,"failures":[["test_calc.py::Add::test_add","test_calc.Add.test_add",[["test_calc.py",8]]]],"head":["unittest","python-test","test","fail"],"launcher":"0b2a84e143eaa1e8","layout_only":false,"partial":false,"passed_count":0,"scope":["python-test .","",[],[],false],"setting":"a5d446293f99c6b3","signature":"02a518732da28f27","stopped":false,"unsettled":[]},"first":false,"origin":"194055403a92cb8a","prints":false,"shown_before":"53bf97a191daf97b","surroundings":"fa5134ffcd2a","tree":"49e6e86e7752baa4"}',NULL,1.79820590578760147095e+09,'a person unblocked it','');
CREATE TABLE decisions (
        id TEXT PRIMARY KEY, at REAL NOT NULL, kind TEXT NOT NULL, rule TEXT NOT NULL, path TEXT NOT NULL,
        change TEXT NOT NULL, harness TEXT NOT NULL, session TEXT NOT NULL, message TEXT NOT NULL);
CREATE TABLE leases (id TEXT PRIMARY KEY, until REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "leases" VALUES('05c899246da923d26e530602',1000000000000.0);
INSERT INTO "leases" VALUES('194055403a92cb8a',1000000000000.0);
INSERT INTO "leases" VALUES('49e6e86e7752baa4',1000000000000.0);
INSERT INTO "leases" VALUES('54bd69e193daf88a4f2e1f34',1000000000000.0);
INSERT INTO "leases" VALUES('9141f599b11ac87aee799c71',1000000000000.0);
INSERT INTO "leases" VALUES('a7a7ad8c4b96a3ee2458067c',1000000000000.0);
INSERT INTO "leases" VALUES('f7756233e950aa43',1000000000000.0);
CREATE TABLE marks (mark TEXT, at REAL, attempt TEXT, PRIMARY KEY (mark, at, attempt)) WITHOUT ROWID;
INSERT INTO "marks" VALUES('0b298b59c89a9545',1.79820590509242510799e+09,'006fc14939ea');
INSERT INTO "marks" VALUES('0b298b59c89a9545',1.79820590528434515005e+09,'fa5134ffcd2a');
INSERT INTO "marks" VALUES('4bac00bcbe0b603c',1.79820590509242510799e+09,'006fc14939ea');
INSERT INTO "marks" VALUES('505959e3da82e824',1.79820590509242510799e+09,'006fc14939ea');
INSERT INTO "marks" VALUES('505959e3da82e824',1.79820590528434515005e+09,'fa5134ffcd2a');
INSERT INTO "marks" VALUES('5fcd4aa557c30c72',1.79820590528434515005e+09,'fa5134ffcd2a');
INSERT INTO "marks" VALUES('7e0f6cc845490140',1.79820590509242510799e+09,'006fc14939ea');
INSERT INTO "marks" VALUES('7e0f6cc845490140',1.79820590528434515005e+09,'fa5134ffcd2a');
INSERT INTO "marks" VALUES('84b955fa8c014b86',1.79820590509242510799e+09,'006fc14939ea');
INSERT INTO "marks" VALUES('c634bf3dadf0bfde',1.79820590509242510799e+09,'006fc14939ea');
INSERT INTO "marks" VALUES('c634bf3dadf0bfde',1.79820590528434515005e+09,'fa5134ffcd2a');
INSERT INTO "marks" VALUES('dd4c88fd1697f275',1.79820590528434515005e+09,'fa5134ffcd2a');
INSERT INTO "marks" VALUES('e1f16ec8329a22f1',1.79820590509242510799e+09,'006fc14939ea');
INSERT INTO "marks" VALUES('e1f16ec8329a22f1',1.79820590528434515005e+09,'fa5134ffcd2a');
INSERT INTO "marks" VALUES('f7bcccb4cd55aaab',1.79820590509242510799e+09,'006fc14939ea');
INSERT INTO "marks" VALUES('f7bcccb4cd55aaab',1.79820590528434515005e+09,'fa5134ffcd2a');
CREATE TABLE memory (
        worktree TEXT, topic TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (worktree, topic, name)) WITHOUT ROWID
    ;
INSERT INTO "memory" VALUES('""','first tree','""','"194055403a92cb8a"');
INSERT INTO "memory" VALUES('""','watched','"calc.py"','{}');
CREATE TABLE runs (
        id TEXT PRIMARY KEY, at REAL NOT NULL, family TEXT NOT NULL, scope TEXT NOT NULL, tree TEXT NOT NULL,
        origins TEXT NOT NULL, result TEXT NOT NULL, worktree TEXT NOT NULL, verdict TEXT NOT NULL);
INSERT INTO "runs" VALUES('3af6a3cc9f10a0c3',1.79820590509242510799e+09,'python-test','f91ba0278efdf17c','f7756233e950aa43','194055403a92cb8a','{"built":true,"failed_count":1,"failures":[["test_calc.py::Add::test_add","test_calc.Add.test_add",[["test_calc.py",8]]]],"head":["unittest","python-test","test","fail"],"launcher":"0b2a84e143eaa1e8","layout_only":false,"partial":false,"passed_count":0,"scope":["python-test .","",[],[],false],"setting":"a5d446293f99c6b3","signature":"53bf97a191daf97b","stopped":false,"unsettled":[]}','""','fail');
INSERT INTO "runs" VALUES('cd75aa1bc05ede70',1.79820590528434515005e+09,'python-test','f91ba0278efdf17c','49e6e86e7752baa4','194055403a92cb8a','{"built":true,"failed_count":1,"failures":[["test_calc.py::Add::test_add","test_calc.Add.test_add",[["test_calc.py",8]]]],"head":["unittest","python-test","test","fail"],"launcher":"0b2a84e143eaa1e8","layout_only":false,"partial":false,"passed_count":0,"scope":["python-test .","",[],[],false],"setting":"a5d446293f99c6b3","signature":"02a518732da28f27","stopped":false,"unsettled":[]}','""','fail');
CREATE TABLE texts (id TEXT PRIMARY KEY, text BLOB NOT NULL);
INSERT INTO "texts" VALUES('194055403a92cb8a',X'780145CC410A80201046E1BBFCEB081975D4AE1211D3E82290087213D1DD73176FFBF8666078A052753C6F4C90D0CB51DD96586C29E47C341C14035AB9DAFA9FC66B4C891C6749643371F1D6B021BC1DDC8FAB49AD1DC4BB7CA7F11CB9');
INSERT INTO "texts" VALUES('a7a7ad8c4b96a3ee2458067c',X'78014B494D53484C49D148D45148D2B4E2520082A2D492D2A23C8544055D85242E2EAE14A08A9CC4A4D41C8DBCC4DC54543520112E0078F1131B');
INSERT INTO "texts" VALUES('05c899246da923d26e530602',X'7801358CB10E83300C44777F85C744420C20163654F50FBA232B76A448A1B4B1F97F1201B7DDDDBB4BDB6F2F86C73799891A402CFB868172C07455C40C0021932A2ECCEE41FB4FE55FA4E267C02A9688ED62AD03A792E39DB7AED9BE1E48B1F7FFA0EC1A337438FA0E270F27D1AF2A36');
INSERT INTO "texts" VALUES('f7756233e950aa43',X'780145CC3B0A80301005C0BBBC5A241BCD67BD8A88AC6B042188601A91DC5D3BFB6146A079A092B53D6F0C60EA6973CC0B91680C925260D6406850D255E65F1AA791D9F67E15B6DD6A7D729DF1C6A27EE17E5C4572FE42D4E90589621C65');
INSERT INTO "texts" VALUES('9141f599b11ac87aee799c71',X'78014B494D53484C49D148D45148D2B4E2520082A2D492D2A23C8544052D85242E2EAE14A08A9CC4A4D41C8DBCC4DC54543520112E00787C1318');
INSERT INTO "texts" VALUES('49e6e86e7752baa4',X'780145CC3B0A80301005C0BBBC5A246E3E64BD8A88ACF9801044481A91DC5D3BFB6116607810A484F1BA31C39A3D3A4E13EB28D97B3199D294B5C180966ADB7EA96CF0CC645C14261DC925AB955384FE85C7599B94F285E8EB0BA5091CBE');
INSERT INTO "texts" VALUES('54bd69e193daf88a4f2e1f34',X'78014B494D53484C49D148D45148D2B4E2520082A2D492D2A23C8544057D85242E2EAE14A08A9CC4A4D41C8DBCC4DC54543520112E00793F131D');
CREATE INDEX runs_by_time ON runs (worktree, at);
CREATE INDEX attempts_by_change ON attempts (change, at);
CREATE INDEX live_attempts ON attempts (at) WHERE change != '' AND retired_at IS NULL;
CREATE INDEX leases_by_end ON leases (until);
COMMIT;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
