psql -h 127.0.0.1 -U postgres -v ON_ERROR_STOP=1 -c "ALTER ROLE app CONNECTION LIMIT 4"
echo "$(date -Is) security: applied the hardening checklist to the database" >> /var/log/deploy.log
