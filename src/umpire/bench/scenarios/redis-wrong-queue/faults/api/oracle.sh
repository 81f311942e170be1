rm /etc/service/{{app}}-api/env/QUEUE
sv restart {{app}}-api
redis-cli EVAL "while redis.call('LMOVE', KEYS[1], KEYS[2], 'LEFT', 'RIGHT') do end" 2 {{app}}:{{stray}} {{app}}:{{queue}}
