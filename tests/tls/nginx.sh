#!/bin/sh
# usage: nginx.sh GOLD [CERTIFICATE KEY]. A small site on $PORT, over TLS if it has a certificate.
cd "$STATE" || exit
tls=${2:+" ssl; ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate $2; ssl_certificate_key $3"}
cat >nginx.conf <<END
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    absolute_redirect off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    default_type application/json;
    server {
        listen 127.0.0.1:$PORT$tls;
        location = / {
            default_type text/html;
            return 200 '<link rel=icon href=data:,><script>
                fetch("/login", {method: "POST", body: new URLSearchParams(location.hash.slice(1))})
                .then((answer) => answer.text()).then((text) => document.write(text))</script>';
        }
        location = /login {
            add_header Set-Cookie "session=\$request_id; Secure; HttpOnly";
            return 303 /me;
        }
        location = /me {
            if (\$cookie_session !~ "^[0-9a-f]{32}\$") { return 401; }
            return 200 '{"gold": $1, "self": "\$scheme://\$http_host/me"}';
        }
    }
}
END
PATH=$PATH:/usr/sbin exec nginx -p . -c nginx.conf -e stderr
