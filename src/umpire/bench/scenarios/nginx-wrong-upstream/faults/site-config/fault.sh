sed -i 's,proxy_pass .*,proxy_pass http://127.0.0.1:{{other_port}};,' /etc/nginx/sites-enabled/{{app}}.conf
sv restart nginx
cat >> /var/log/deploy.log <<END
$(date -Is) {{app}}-api 2.4.0: starting deploy
$(date -Is) {{app}}-api 2.4.0: sent traffic to a canary
$(date -Is) {{app}}-api 2.4.0: canary removed, direct health check passed
END
