mkdir -p /var/lib/{{app}} /data/documents
head -c 3M /dev/urandom > /var/lib/{{app}}/catalogue
for number in $(seq 12); do
    head -c 768K /dev/zero | base64 -w0 > /data/documents/scan$number
done
