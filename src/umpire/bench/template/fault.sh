# Breaks the system while it runs.
echo '{"state": "ok",}' > /etc/status.json
