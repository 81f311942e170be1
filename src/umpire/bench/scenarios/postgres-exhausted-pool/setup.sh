echo "max_connections = 25" >> /var/lib/postgresql/data/postgresql.conf
/opt/postgresql/bin/postgres --single -D /var/lib/postgresql/data app <<'END'
SET ROLE app
CREATE TABLE checkouts (id serial PRIMARY KEY, basket text NOT NULL)
END
