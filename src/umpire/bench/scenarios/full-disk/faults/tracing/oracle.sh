sed -i 's/^tracing = .*/tracing = off/' /etc/{{app}}.ini
: > /data/traces/requests.trace
sv restart {{app}}
