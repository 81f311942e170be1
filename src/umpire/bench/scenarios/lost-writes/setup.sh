mkdir -p /var/lib/{{app}}/receipts
