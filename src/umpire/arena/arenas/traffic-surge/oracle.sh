sed -i 's/^from prices /from cache /' /srv/shop/server.py
sed -i 's/threads=False/threads=True/' /srv/shop/server.py
sv restart shop
until (: < /dev/tcp/127.0.0.1/8080) 2> /dev/null; do sleep 0.1; done
