# Runs in the territory after files/ is copied to /, and before any service starts.
echo '{"state": "ok"}' > /etc/status.json
