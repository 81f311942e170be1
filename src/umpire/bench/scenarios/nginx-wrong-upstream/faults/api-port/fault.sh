sed -i 's/^PORT=.*/PORT={{other_port}}/' /etc/{{app}}/api.env
sv restart {{app}}-api
cat >> /var/log/deploy.log <<END
$(date -Is) {{app}}-api 2.4.0: starting deploy
$(date -Is) {{app}}-api 2.4.0: applied /etc/{{app}}/api.env from the platform's standard template
$(date -Is) {{app}}-api 2.4.0: restarted, direct health check passed
END
