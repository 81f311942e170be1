mkdir -p /var/lib/invoices
