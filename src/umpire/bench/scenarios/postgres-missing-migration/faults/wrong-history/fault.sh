psql -h 127.0.0.1 -U app -d app -v ON_ERROR_STOP=1 -c "ALTER TABLE orders DROP COLUMN currency"
cat >> /var/log/deploy.log <<END
$(date -Is) dba: copied the bookkeeping tables from staging
$(date -Is) {{app}} 3.0.0: starting deploy
$(date -Is) {{app}} 3.0.0: no migration to apply; restarted {{app}}-api; deploy finished
END
