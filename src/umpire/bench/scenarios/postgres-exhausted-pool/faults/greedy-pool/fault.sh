sed -i 's/^pool_size = .*/pool_size = 40/' /etc/{{app}}.ini
sv restart {{app}}
echo "$(date -Is) analytics: tuned the dashboard for the quarterly review" >> /var/log/deploy.log
until (exec 3<> /dev/tcp/127.0.0.1/{{dashboard_port}} && printf 'GET /sales HTTP/1.0\r\n\r\n' >&3 && cat <&3); do sleep 0.1; done
