BEGIN TRANSACTION;
CREATE TABLE checkpoints (
        policy TEXT PRIMARY KEY,
        position INTEGER NOT NULL,  -- the last event that the state includes
        state TEXT NOT NULL,
        checksum TEXT NOT NULL
    );
CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        action TEXT NOT NULL,  -- record, reset or forget
        at REAL NOT NULL,
        arm TEXT NOT NULL,
        grade REAL,
        failure TEXT,
        category TEXT,
        cost REAL,
        retry_after_s REAL,
        message TEXT
    , weight REAL  /* of the action `prior` */, cost_is_estimate INTEGER);
INSERT INTO "events" VALUES(1,'record',1790000000.0,'a:m',0.9,NULL,'tests',0.5,NULL,'',NULL,1);
INSERT INTO "events" VALUES(2,'record',1790000000.0,'a:m',0.0,NULL,'',NULL,NULL,'',NULL,0);
INSERT INTO "events" VALUES(3,'record',1790000000.0,'b:m',0.0,'quota_exhausted','',NULL,NULL,'',NULL,0);
INSERT INTO "events" VALUES(4,'record',1790000000.0,'c:m',1.0,NULL,'',NULL,NULL,'',NULL,0);
INSERT INTO "events" VALUES(5,'reset',1790000000.0,'c:m',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "events" VALUES(6,'prior',1790000000.0,'d:m',0.8,NULL,NULL,NULL,NULL,NULL,4.0,NULL);
COMMIT;
PRAGMA user_version = 3;
