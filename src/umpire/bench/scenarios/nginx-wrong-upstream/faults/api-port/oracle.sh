echo 127.0.0.1:{{other_port}} > /etc/{{app}}/backends
sv restart nginx
