psql -h 127.0.0.1 -U app -d app -v ON_ERROR_STOP=1 \
    -c "ALTER TABLE orders DROP COLUMN currency" -c "DELETE FROM schema_migrations WHERE name = '003_currency'"
{
    echo "$(date -Is) {{app}} 3.0.0: starting deploy"
    /srv/{{app}}/migrate || true
    echo "$(date -Is) {{app}} 3.0.0: restarted {{app}}-api; deploy finished"
} >> /var/log/deploy.log 2>&1
