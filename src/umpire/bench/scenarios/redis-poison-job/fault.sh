redis-cli RPUSH invoices '{"id": "partner-88213", "amount": "see attachment"}'
