# Each Redis gets its data before it is first supervised: the primary that of the backup, and the replica the truth.
fill() {
    local folder=/var/lib/redis-$1
    mkdir -p "$folder"
    redis-server --port 7000 --dir "$folder" --appendonly yes > /dev/null &
    until redis-cli -e -p 7000 hset balances "${@:2}" > /dev/null 2>&1; do sleep 0.02; done
    redis-cli -p 7000 shutdown nosave
    wait
}
fill primary ada 1200 grace 300
fill replica ada 950 grace 4100 edsger 75
