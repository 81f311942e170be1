import sqlite3
from contextlib import closing

import pytest

from umpire.system import mounts
from umpire.system.database import Database, StoreError

FIRST, SECOND = "CREATE TABLE a (x)", "ALTER TABLE a ADD y DEFAULT 2"


def test_an_old_file_is_migrated_with_its_rows(tmp_path):
    path = str(tmp_path / "a.db")
    (old := Database(path, [FIRST], patience=1)).write([("INSERT INTO a VALUES (?)", [1])])
    old.close()
    assert Database(path, [FIRST, SECOND], patience=1).read("SELECT * FROM a") == [(1, 2)]


def test_a_failed_migration_leaves_the_file_as_it_was(tmp_path):
    path = str(tmp_path / "a.db")
    Database(path, [FIRST], patience=1).write([("INSERT INTO a VALUES (?)", [1])])
    with pytest.raises(StoreError):
        Database(path, [FIRST, SECOND + "; NONSENSE"], patience=1).read("SELECT 1")
    assert Database(path, [FIRST], patience=1).read("SELECT * FROM a") == [(1,)]


def test_a_write_is_all_or_nothing(tmp_path):
    database = Database(str(tmp_path / "a.db"), ["CREATE TABLE a (x UNIQUE)"], patience=1)
    with pytest.raises(StoreError):
        database.write([("INSERT INTO a VALUES (1)", []), ("INSERT INTO a VALUES (1)", [])])
    assert database.read("SELECT * FROM a") == []


def test_a_network_filesystem_gets_a_rollback_journal_and_is_named_in_errors(tmp_path, monkeypatch):
    def mode(name):
        with closing(Database(str(tmp_path / name), [FIRST], patience=0)) as database:
            database.write([("INSERT INTO a VALUES (1)", [])])
            return database.read("PRAGMA journal_mode")[0][0]

    monkeypatch.setattr(mounts, "IS_CHEAP", True)
    monkeypatch.setattr(mounts, "table", lambda: {"/": "nfs4", str(tmp_path): "ext4"})
    assert mode("moved.db") == "wal"
    monkeypatch.setattr(mounts, "table", lambda: {"/": "ext4", str(tmp_path): "nfs4"})
    assert mode("moved.db") == mode("new.db") == "delete"
    with closing(sqlite3.connect(tmp_path / "new.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match=r"network filesystem \(nfs4\)"):
            mode("new.db")


def test_mount_tables_are_read():
    assert mounts.read_linux("host:/a /mnt/my\\040work nfs4 rw 0 0\n") == {"/mnt/my work": "nfs4"}
    assert mounts.read_bsd("//me@host/a on /Volumes/my work (smbfs, nodev)\n") == {"/Volumes/my work": "smbfs"}
