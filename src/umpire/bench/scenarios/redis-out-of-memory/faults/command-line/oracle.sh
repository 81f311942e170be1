sed -i 's/--maxmemory {{limit}}/--maxmemory 1g/' /etc/service/redis/run
sv restart redis
