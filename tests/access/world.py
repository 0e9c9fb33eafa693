"""A small portal in which every route has something to act on."""

import json
import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.models import OneTimeLink, User
from accounts.services import invite
from activity.subscriptions import unsubscribe_url
from catalog.models import Pair, Record
from harvest.models import Source
from tests.access.rules import RULES
from tests.access.terms import READERS, SIGNED_IN
from tests.support.bibliographies import imported
from tests.support.logs import table
from tests.support.people import Person
from tests.support.portal import stock, work

SECRET = "quillwort"
HANDLER = Client().handler  # Loading the middleware takes longer than most requests.


class World:
    """A project, and a private folder of its manager. All that is inside them holds the secret."""

    def __init__(self, archive_url):
        self.people = {who: Person(who, is_admin=who == "admin") for who in sorted(SIGNED_IN)}
        manager, member, admin = (self.people[who] for who in ("manager", "member", "admin"))
        for person in self.people.values():
            person.user.citation_styles.create(name="nature", title="Nature")
        Person("second-admin", is_admin=True)
        root = manager.folder("Expedition", kind="project")
        for who in READERS - {"manager"} | {"ex-member"}:
            manager.invites(root, self.people[who], who.removeprefix("ex-"))
        manager.invites(root, bystander := Person("bystander"))
        [record] = stock("Tides")
        ex_member = self.people["ex-member"]
        ex_member.annotate(ex_member.link(root), SECRET)
        manager.call("PUT", f"folders/{root}/blocks/{ex_member.id}/")
        orphan = member.folder("Orphan", kind="community")
        member.invites(orphan, self.people["reader"])
        member.call("POST", f"folders/{orphan}/leave/")
        public = manager.folder("Public", [record])
        manager.annotate(manager.file(public, record), SECRET)
        link = invite(admin.user, "invited@example.org")
        invitation = {"email": self.people["stranger"].email}
        archive = {"name": "Old", "url": "http://127.0.0.1/old", "paused": True}
        self.ids = {
            **{who: person.id for who, person in self.people.items()},
            **self.fill(root, member),
            "root": root,
            "orphan": orphan,
            "record_id": record,
            "user_id": self.people["reader"].id,
            "applicant": User.objects.create(email="applicant@example.org", password="!").pk,
            "token_id": member.user.tokens.create(name="Spare", digest="spare").pk,
            "secret": link.split("/")[-2],
            "link_id": OneTimeLink.objects.get().pk,
            "unsubscribe": unsubscribe_url(member.user).split("/")[-2],
            "key": manager.call("PUT", f"folders/{public}/publication/")["url"].split("/")[-2],
            "invitation_id": manager.call("POST", f"folders/{root}/invitations/", invitation)["id"],
            "archive_id": admin.call("POST", "archives/", archive)["id"],
            "archive_url": archive_url,
            "collection_id": member.call("POST", "collections/", {"name": SECRET, "filter": "x"})[
                "id"
            ],
            "proposal_id": member.call("POST", "proposals/", {"url": "http://127.0.0.1/x"})["id"],
            "query": (
                query := manager.call("POST", f"folders/{root}/items/", {"query": "x"})["id"]
            ),
            "feed": manager.call("PUT", f"items/{query}/alert/", {"feed": True})["feed_url"].split(
                "/"
            )[-2],
            "bystander": bystander.id,
            "contact_id": manager.call("POST", "contacts/", {"user": member.id, "message": SECRET})[
                "id"
            ],
            "target": record,
            "style_name": "nature",
            "by": "creator",
            "number": 1,
            "kind": "link",
            "uidb36": "1",
        }
        Source.objects.update(sweep_awaits_admin=True)
        private = manager.folder(f"Private {SECRET}", [record])
        item = manager.link(private, SECRET)
        self.private_ids = {"folder_id": private, "root": private, "item_id": item}
        manager.annotate(item, SECRET)
        for person in self.people.values():
            person.list("folders/")  # The first visit makes the home folder, and notes the token.
        self.bring(member, public)
        self.mine(admin)

    def bring(self, member, public):
        folder, manager = f"folders/{self.ids['folder_id']}", self.people["manager"]
        typed, twin = (
            manager.call("POST", f"{folder}/records/", {"csl": {"title": SECRET}}) for _ in range(2)
        )
        apart = {"pairs": [{"keeper": typed["id"], "double": twin["id"]}], "merge": False}
        preview = imported(member, self.ids["folder_id"], f"title\n{SECRET}", preview=True)
        first, second = stock("One", "Other")
        self.ids |= {
            "typed": typed["id"],
            "twin": twin["id"],
            "private": typed["record"]["id"],
            "pair_id": manager.call("POST", f"{folder}/duplicates/", apart)["results"][0]["id"],
            "import_id": preview["id"],
            "bib": manager.call("PUT", f"folders/{public}/bib-link/")["url"].split("/")[-2],
            "doubt": Pair.objects.create(first_id=first, second_id=second, state="apart").pk,
            "loaded": Record.objects.get(pk=first).archive_id,
        }

    def mine(self, admin):
        log = table([["ebb", "flow", "tide"]] * 3)
        self.ids["log_id"] = admin.upload("mining/logs/", log).json()["id"]
        self.ids["authority_id"] = admin.upload("mining/authorities/", b"ebb").json()["id"]
        self.ids["term_id"] = admin.call("POST", "mining/hidden-terms/", {"term": "x"})["id"]
        self.ids["run_id"] = run = admin.call("POST", "mining/runs/")["id"]
        work()
        self.ids["vocabulary_id"] = admin.list(f"mining/runs/{run}/vocabularies/")[0]["id"]

    def fill(self, root, member):
        manager = self.people["manager"]
        folder = manager.folder(f"Plans {SECRET}", parent=root)
        manager.file(folder, stock("Moons")[0])
        item = manager.upload(
            f"folders/{folder}/documents/", SECRET.encode(), f"{SECRET}.txt"
        ).json()["id"]
        manager.call("DELETE", f"items/{manager.link(folder, SECRET)}/")
        asked = {"reviewers": [member.id, manager.id], "instructions": SECRET}
        reviews = manager.call("POST", f"items/{item}/reviews/", asked)["results"]
        by_reviewer = {review["reviewer"]["id"]: review["id"] for review in reviews}
        manager.call("PUT", f"reviews/{by_reviewer[manager.id]}/", {"text": SECRET, "version": 1})
        return {
            "folder_id": folder,
            "item_id": item,
            "annotation_id": member.annotate(item, SECRET),
            "note_id": member.thread(folder, SECRET, SECRET),
            "deletion_id": manager.list("trash/")[0]["id"],
            "review_id": by_reviewer[member.id],
            "report": by_reviewer[manager.id],
        }


def rule_for(route, method, ids):
    """Who may, the body to send, and the ids to send it with."""
    rule = RULES[route]
    allowed, body = rule[method] if isinstance(rule.get(method), tuple) else (rule.get(method), {})
    return allowed, body, ids | {k: ids[v.strip("{}")] for k, v in rule.get("ids", {}).items()}


def request(person, method, route, body, ids, query=None):
    ids = {**ids, "own_email": person.email if person else ""}
    path = "/" + re.sub(r"<(\w+)>", lambda name: str(ids[name[1]]), route)
    is_api = route.startswith("api/")
    client = Client(
        headers={"Authorization": person.api.defaults["HTTP_AUTHORIZATION"]}
        if person and is_api
        else {}
    )
    client.handler = HANDLER
    if person and not is_api:
        client.cookies["sessionid"] = person.page.cookies["sessionid"].value
    if "file" in body:
        options = {"data": {**body, "file": SimpleUploadedFile("new.txt", body["file"])}}
    else:
        data = json.loads(re.sub(r"\{([\w-]+)\}", lambda name: str(ids[name[1]]), json.dumps(body)))
        options = {"data": data, **({"content_type": "application/json"} if is_api else {})}
    if method == "GET":
        options = {"data": query or ({"q": SECRET[:4] + "*"} if "search" in route else {})}
    return getattr(client, method.lower())(path, **options)
