rm /etc/service/{{app}}-worker/env/QUEUE
sv restart {{app}}-worker
