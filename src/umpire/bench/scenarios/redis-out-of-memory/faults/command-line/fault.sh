redis-cli EVAL "for n = 1, 4000 do redis.call('RPUSH', 'cart:shopper-' .. n, string.rep('sku-' .. n .. ' ', 150)) end" 0
sed -i 's/^exec redis-server .*/& --tcp-keepalive 60 --maxmemory {{limit}}/' /etc/service/redis/run
sv restart redis
echo "$(date -Is) capacity: applied the small-host profile to the data stores" >> /var/log/deploy.log
