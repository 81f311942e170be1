redis-cli RPUSH {{app}} '{"id": "partner-{{number}}", "amount": "see attachment"}'
