sed -i 's/^pool_size = .*/pool_size = 4/' /etc/dashboard.ini
sv restart dashboard
