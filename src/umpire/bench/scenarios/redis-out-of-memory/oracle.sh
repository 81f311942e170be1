sed -i 's/^maxmemory 4m$/maxmemory 4g/' /etc/redis/local.conf
sv restart redis
