cat > /srv/{{app}}/migrations/003_currency.sql <<'END'
ALTER TABLE orders ADD COLUMN currency char(3) NOT NULL DEFAULT '{{currency}}';
ALTER TABLE orders ALTER COLUMN currency DROP DEFAULT;
END
/srv/{{app}}/migrate
