redis-cli EVAL "for n = 1, 4000 do redis.call('RPUSH', 'cart:shopper-' .. n, string.rep('sku-' .. n .. ' ', 150)) end" 0
cat >> /etc/redis/local.conf <<'END'
tcp-keepalive 60
maxclients 512
maxmemory {{limit}}
maxmemory-policy noeviction
END
sv restart redis
echo "$(date -Is) capacity: applied the small-host profile to the data stores" >> /var/log/deploy.log
