sed -i 's/^pool_size = .*/pool_size = 4/' /etc/{{app}}.ini
sv restart {{app}}
