sed -i 's/^tracing = .*/tracing = full/' /etc/{{app}}.ini
sv restart {{app}}
until (: < /dev/tcp/127.0.0.1/{{port}}) 2> /dev/null; do sleep 0.1; done
while curl -sf -d '{"text": "minutes"}' 127.0.0.1:{{port}}/documents; do :; done
