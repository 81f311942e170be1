echo 127.0.0.1:3100 > /etc/shop/backends
sv restart nginx
