import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cyclades.settings")
application = get_wsgi_application()
get_resolver().check()  # Imports every view before the server forks, so that workers share them.
