sed -i 's/synchronous = .*/synchronous = FULL;/' /etc/{{app}}.sql
sv restart {{app}}
