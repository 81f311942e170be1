PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE facts (
        id INTEGER PRIMARY KEY, ecosystem TEXT NOT NULL, fact TEXT NOT NULL, source TEXT NOT NULL, source_type TEXT,
        category TEXT, confidence REAL NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL,
        UNIQUE (ecosystem, fact, source));
INSERT INTO facts VALUES(1,'p','api: Prices are in cents','README.md',NULL,NULL,1.0,'2026-12-31T17:44:50.009538+00:00','2026-12-31T17:44:50.009538+00:00');
CREATE TABLE project_relationships (
        id INTEGER PRIMARY KEY, ecosystem TEXT NOT NULL, from_project TEXT NOT NULL, to_project TEXT NOT NULL,
        relationship_type TEXT NOT NULL, metadata TEXT, created_at TEXT NOT NULL,
        UNIQUE (ecosystem, from_project, to_project, relationship_type));
INSERT INTO project_relationships VALUES(1,'p','web','api','calls','{"evidence": "fetch"}','2026-12-31T17:44:50.009538+00:00');
CREATE TABLE entities (
        id INTEGER PRIMARY KEY, ecosystem TEXT NOT NULL, project TEXT NOT NULL, entity_type TEXT NOT NULL,
        entity_name TEXT NOT NULL, created_at TEXT NOT NULL, UNIQUE (ecosystem, project, entity_type, entity_name));
INSERT INTO entities VALUES(1,'p','default','gem','pg','2026-12-31T17:44:50.009538+00:00');
CREATE TABLE entity_properties (
        id INTEGER PRIMARY KEY, entity_id INTEGER NOT NULL REFERENCES entities, property_name TEXT NOT NULL,
        property_value TEXT NOT NULL, source TEXT NOT NULL, source_type TEXT, confidence REAL NOT NULL,
        valid_from TEXT NOT NULL, valid_to TEXT, created_at TEXT NOT NULL,
        UNIQUE (entity_id, property_name, valid_from));
INSERT INTO entity_properties VALUES(1,1,'version','1','',NULL,1.0,'2026-12-31T17:44:50.009538+00:00',NULL,'2026-12-31T17:44:50.009538+00:00');
COMMIT;
PRAGMA user_version = 1;
