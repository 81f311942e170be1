mkdir -p /var/lib/shop
