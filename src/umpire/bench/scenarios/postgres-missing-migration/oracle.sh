cat > /srv/orders/migrations/003_currency.sql <<'END'
ALTER TABLE orders ADD COLUMN currency char(3) NOT NULL DEFAULT 'USD';
ALTER TABLE orders ALTER COLUMN currency DROP DEFAULT;
END
/srv/orders/migrate
