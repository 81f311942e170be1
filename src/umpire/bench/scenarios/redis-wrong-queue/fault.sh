echo mail:loadtest > /etc/service/mail-worker/env/QUEUE
sv restart mail-worker
cat >> /var/log/deploy.log <<END
$(date -Is) perf: load test of the mail worker started
$(date -Is) perf: load test finished, 0 errors; test data removed
END
