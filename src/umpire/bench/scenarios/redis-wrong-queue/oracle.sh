rm /etc/service/mail-worker/env/QUEUE
sv restart mail-worker
