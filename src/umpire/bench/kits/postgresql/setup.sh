ln -s "$(ls -d /usr/lib/postgresql/*/bin/postgres | sort -V | tail -1 | sed 's,/bin/postgres,,')" /opt/postgresql
data=/var/lib/postgresql/data
/opt/postgresql/bin/initdb --no-sync --auth=trust --username=postgres --no-locale --encoding=UTF8 --wal-segsize=1 $data
cat >> $data/postgresql.conf <<'END'
listen_addresses = '127.0.0.1'
shared_buffers = 16MB
END
/opt/postgresql/bin/postgres --single -D $data postgres <<'END'
CREATE ROLE app LOGIN
CREATE DATABASE app OWNER app
END
