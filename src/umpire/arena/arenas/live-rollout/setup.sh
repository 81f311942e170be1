mkdir -p /var/lib/notes /srv/notes/releases/1.0
cd /srv/notes
sed 's/"2.0"/"1.0"/; /"words"/d' releases/2.0/server.py > releases/1.0/server.py
ln -s releases/1.0 current
