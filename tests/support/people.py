"""Users of the portal that runs in the test's own process."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts import credentials, services

PASSWORD = "correct horse battery"


class Person:
    """Has a browser session (`page`) and an API token (`api`)."""

    def __init__(self, name, **fields):
        self.email = f"{name}@example.org"
        self.user = services.create_user(self.email, PASSWORD, full_name=name.title(), **fields)
        self.id = self.user.pk
        _, token = credentials.create_token(self.user, "Tests")
        self.api = Client(headers={"Authorization": f"Bearer {token}"})
        self.page = Client()
        self.page.force_login(self.user)

    def attempt(self, method, route, body=None, **query):
        send = getattr(self.api, method.lower())
        if method == "GET":
            return send(f"/api/v1/{route}", query)
        return send(f"/api/v1/{route}", body or {}, content_type="application/json")

    def call(self, method, route, body=None, **query):
        response = self.attempt(method, route, body, **query)
        assert response.status_code < 300, (response.status_code, response.content)
        return response.json() if response.content else None

    def status(self, method, route, body=None, **query):
        return self.attempt(method, route, body, **query).status_code

    def list(self, route, **query):
        return self.call("GET", route, **query)["results"]

    def sees(self, path, **query):
        response = self.page.get(path, query, follow=True)
        assert response.status_code == 200, response.status_code
        return response.text

    def submits(self, path, **form):
        response = self.page.post(path, form, follow=True)
        assert response.status_code == 200, (response.status_code, response.text)
        return response.text

    def folder(self, name, records=(), **fields):
        folder = self.call("POST", "folders/", {"name": name, **fields})["id"]
        for record in records:
            self.file(folder, record)
        return folder

    def file(self, folder, record):
        return self.call("POST", f"folders/{folder}/items/", {"record": record})["id"]

    def finds(self, query, **options):
        return [record["title"] for record in self.list("records/", q=query, **options)]

    def recommended(self, folder, **options):
        return self.list(f"folders/{folder}/recommendations/", **options)

    def invites(self, folder, other, role="member"):
        """Bring another person into a community or project."""
        sent = self.call(
            "POST", f"folders/{folder}/invitations/", {"email": other.email, "role": role}
        )
        other.call("POST", f"invitations/{sent['id']}/")

    def link(self, folder, title="A link"):
        body = {"url": "https://example.org/", "title": title}
        return self.call("POST", f"folders/{folder}/items/", body)["id"]

    def annotate(self, item, text):
        return self.call("POST", f"items/{item}/annotations/", {"text": text})["id"]

    def thread(self, folder, text, title="A thread"):
        return self.call("POST", f"folders/{folder}/threads/", {"title": title, "text": text})["id"]

    def upload(self, route, content, name="paper.txt"):
        return self.api.post(f"/api/v1/{route}", {"file": SimpleUploadedFile(name, content)})

    def titles(self, folder, **narrowing):
        return [item["title"] for item in self.list(f"folders/{folder}/items/", **narrowing)]
