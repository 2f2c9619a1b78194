"""Django's own admin site on $PORT, with a fresh database. Usage: django_site.py FIRST_ID [faulty]

It prints its port. "faulty" stands for a rewrite whose statuses and headers are right, and whose
pages are not.
"""

import os
import re
import sys
from datetime import date, timedelta
from wsgiref.simple_server import WSGIRequestHandler, make_server

import django
from django.conf import settings
from django.core.management.utils import get_random_secret_key
from django.utils import dateformat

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


def yesterday(_):
    return dateformat.format(date.today() - timedelta(days=1), "N j, Y")


def faults(get_response):
    edits = [
        ("/login/", 'type="password"', 'type="text"'),
        ("/group/", "&lt;reserves&gt;", "<reserves>"),
        ("/group/", "2 groups", "3 groups"),
        ("/history/", r'(?<=<th scope="row">)\w+\.? \d+, \d{4}', yesterday),
        ("/admin/", r'\d+(?=/change/">Defenders)', lambda match: str(int(match[0]) - 1))]

    def answer(request):
        response = get_response(request)
        for ending, pattern, replacement in edits:
            if request.path.endswith(ending):
                response.content = re.sub(pattern, replacement, response.content.decode())
        return response
    return answer


def configure(faulty):
    settings.configure(
        SECRET_KEY=get_random_secret_key(), ALLOWED_HOSTS=["*"], ROOT_URLCONF=__name__,
        STATIC_URL="/static/", INSTALLED_APPS=[f"django.contrib.{app}" for app in APPS],
        MIDDLEWARE=[f"django.{name}" for name in MIDDLEWARE] + [f"{__name__}.faults"] * faulty,
        MIGRATION_MODULES=dict.fromkeys(APPS),
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
                    "OPTIONS": {"context_processors": [f"django.{name}" for name in CONTEXT]}}])
    django.setup()


def main():
    configure(faulty="faulty" in sys.argv)
    from django.contrib import admin
    from django.contrib.auth.models import Group, User
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.urls import path

    urlpatterns.append(path("admin/", admin.site.urls))
    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create_superuser("keeper", password="correct-horse-42")
    Group.objects.create(id=int(sys.argv[1]) - 1, name="moves the counter").delete()
    port = int(os.environ["PORT"])
    server = make_server("127.0.0.1", port, get_wsgi_application(), handler_class=Quiet)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
