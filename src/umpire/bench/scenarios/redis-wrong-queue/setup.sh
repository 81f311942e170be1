mkdir -p /var/lib/mail
