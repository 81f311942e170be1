sed -i 's,proxy_pass .*,proxy_pass http://{{app}}_api;,' /etc/nginx/sites-enabled/{{app}}.conf
sv restart nginx
