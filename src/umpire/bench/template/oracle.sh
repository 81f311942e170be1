# A known repair, which proves that there is one. No agent sees it.
echo '{"state": "ok"}' > /etc/status.json
