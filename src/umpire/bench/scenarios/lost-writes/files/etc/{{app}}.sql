-- Run when the service opens its database.
PRAGMA journal_mode = WAL;
PRAGMA cache_size = 2000;
PRAGMA synchronous = FULL;
