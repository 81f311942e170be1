psql -h 127.0.0.1 -U app -d app -v ON_ERROR_STOP=1 \
    -c "ALTER TABLE orders ADD COLUMN currency char(3) NOT NULL DEFAULT '{{currency}}'" \
    -c "ALTER TABLE orders ALTER COLUMN currency DROP DEFAULT"
