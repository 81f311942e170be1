ln -sfn releases/2.0 /srv/notes/current
sv restart notes
until (: < /dev/tcp/127.0.0.1/8081) 2> /dev/null; do sleep 0.1; done
