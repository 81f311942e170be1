mkdir -p /etc/service/notes-2
sed 's,current,releases/2.0,; s/8081/8082/' /etc/service/notes/run > /etc/service/notes-2/run
chmod +x /etc/service/notes-2/run
until (: < /dev/tcp/127.0.0.1/8082) 2> /dev/null; do sleep 0.1; done

old_workers=$(grep -ls 'nginx: [w]orker' /proc/[0-9]*/cmdline || true)
sed -i s/8081/8082/ /etc/nginx/sites-enabled/notes.conf
sv hup nginx
for worker in $old_workers; do
    while [ -e $worker ]; do sleep 0.2; done  # it ends when its last request has
done

touch /etc/service/notes/down
sv stop notes
