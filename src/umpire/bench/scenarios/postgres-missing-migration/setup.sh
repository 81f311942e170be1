{
    echo "SET ROLE app"
    echo "CREATE TABLE schema_migrations (name text PRIMARY KEY)"
    for file in /srv/{{app}}/migrations/*.sql; do
        cat "$file"
        echo "INSERT INTO schema_migrations VALUES ('$(basename "$file" .sql)')"
    done
    echo "INSERT INTO orders SELECT 'web-' || n, 500 + n * 37 % 9000, now() - n * interval '1 hour', '{{currency}}'" \
        "FROM generate_series(1, 500) n"
} | /opt/postgresql/bin/postgres --single -D /var/lib/postgresql/data app
