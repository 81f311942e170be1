sed -i 's/^maxmemory {{limit}}$/maxmemory 1g/' /etc/redis/local.conf
sv restart redis
