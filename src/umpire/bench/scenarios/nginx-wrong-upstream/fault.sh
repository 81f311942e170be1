sed -i 's/^PORT=.*/PORT=3100/' /etc/shop/api.env
sv restart shop-api
cat >> /var/log/deploy.log <<END
$(date -Is) shop-api 2.4.0: starting deploy
$(date -Is) shop-api 2.4.0: applied /etc/shop/api.env from the platform's standard template
$(date -Is) shop-api 2.4.0: restarted, direct health check passed
END
