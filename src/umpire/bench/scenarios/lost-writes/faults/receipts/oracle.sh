sed -i 's/^        os.fsync/        file.flush()\n&/' /srv/{{app}}/receipts.py
sv restart {{app}}
