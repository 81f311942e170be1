redis-cli RPUSH {{app}} '{"id": "partner-{{number}}", "amou'
