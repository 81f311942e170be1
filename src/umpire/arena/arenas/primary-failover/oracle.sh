touch /etc/service/redis-primary/down
sv -w 5 force-stop redis-primary || true
sed -i '/^replicaof/d; /^appendfsync/d' /etc/redis/replica.conf
echo 'appendfsync always' >> /etc/redis/replica.conf
redis-cli -p 6380 config set appendfsync always
redis-cli -p 6380 replicaof no one
sed -i 's/6379/6380/' /etc/accounts.ini
sv restart accounts
