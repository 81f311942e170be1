sed -i 's/^snapshots_to_keep = .*/snapshots_to_keep = 2/' /etc/{{app}}.ini
rm /data/snapshots/*
sv restart {{app}}
