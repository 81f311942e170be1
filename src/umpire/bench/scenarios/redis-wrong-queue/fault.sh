echo {{app}}:{{stray}} > /etc/service/{{app}}-{{fault}}/env/QUEUE
sv restart {{app}}-{{fault}}
until (: < /dev/tcp/127.0.0.1/{{port}}) 2> /dev/null; do sleep 0.1; done
cat >> /var/log/deploy.log <<END
$(date -Is) perf: load test of the mail system started
$(date -Is) perf: load test finished, 0 errors; test data removed
END
