"""Django's own admin site, unchanged, on a fresh database. Usage: django_site.py FIRST_ID"""

import sys
from wsgiref.simple_server import WSGIRequestHandler, make_server

import django
from django.conf import settings
from django.core.management.utils import get_random_secret_key

APPS = ["admin", "auth", "contenttypes", "sessions", "messages"]
CONTEXT = ["template.context_processors.request", "contrib.auth.context_processors.auth",
           "contrib.messages.context_processors.messages"]
MIDDLEWARE = ["contrib.sessions.middleware.SessionMiddleware",
              "middleware.http.ConditionalGetMiddleware", "middleware.csrf.CsrfViewMiddleware",
              "contrib.auth.middleware.AuthenticationMiddleware",
              "contrib.messages.middleware.MessageMiddleware"]
urlpatterns = []


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


def configure():
    settings.configure(
        SECRET_KEY=get_random_secret_key(), ALLOWED_HOSTS=["*"], ROOT_URLCONF=__name__,
        STATIC_URL="/static/", INSTALLED_APPS=[f"django.contrib.{app}" for app in APPS],
        MIDDLEWARE=[f"django.{name}" for name in MIDDLEWARE],
        MIGRATION_MODULES=dict.fromkeys(APPS),
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
                    "OPTIONS": {"context_processors": [f"django.{name}" for name in CONTEXT]}}])
    django.setup()


def main():
    configure()
    from django.contrib import admin
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    urlpatterns.append(path("admin/", admin.site.urls))
    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create_superuser("keeper", password="correct-horse-42")
    Group.objects.create(id=int(sys.argv[1]) - 1, name="moves the counter").delete()
    server = make_server("127.0.0.1", 0, get_wsgi_application(), handler_class=Quiet)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
