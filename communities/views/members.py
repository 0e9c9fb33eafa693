from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from accounts.models import User
from accounts.web import SignedIn
from communities import directory, invitations, membership
from communities.forms import AccessForm, NewGroupForm
from communities.models import Invitation
from core.errors import Refused
from core.templatetags.translating import word
from core.web import back, parse_id, refusals_on, typed
from folders import policy, tree
from folders.models import Folder, Membership
from folders.policy import Action

PAGE_SIZE = 100


def communities(request: SignedIn) -> HttpResponse:
    found = directory.listed(request.user, text := typed(request, "name"))
    page = Paginator(found, 30).get_page(request.GET.get("page"))
    context = {"page": page, "name": text, "invitations": invitations.received(request.user)}
    return render(request, "communities/directory.html", context)


def new_group(request: SignedIn) -> HttpResponse:
    form = NewGroupForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            chosen = form.cleaned_data.pop("kind")
            kind = Folder.Kind.PROJECT if chosen == "project" else Folder.Kind.COMMUNITY
            root = tree.create_unless_repeated(
                request.user, kind=kind, is_open=chosen == "open", **form.cleaned_data
            )
            return redirect("members", root.pk)
    return render(request, "communities/new.html", {"form": form})


@require_POST
def join(request: SignedIn, folder_id: int) -> HttpResponse:
    return redirect(membership.join(request.user, folder_id))


def leave(request: SignedIn, folder_id: int) -> HttpResponse:
    root = membership.shared_root(request.user, folder_id)
    is_last = membership.is_last_member(request.user, root)
    # Whoever became the last member since the page was shown gets the warning after all.
    if request.method == "POST" and (not is_last or "last" in request.POST):
        membership.leave(request.user, folder_id, parse_id(request.POST.get("successor")))
        messages.success(request, gettext("You have left “%(group)s”.") % {"group": root})
        return redirect("home")
    context = {
        "folder": root,
        "is_last_member": is_last,
        "invitation_count": Invitation.objects.filter_pending().filter(root=root).count(),
        "is_last_manager": membership.is_last_manager(request.user, root),
        "others": membership.members(root).filter(user__is_active=True).exclude(user=request.user),
    }
    return render(request, "communities/leave.html", context)


def members(request: SignedIn, folder_id: int) -> HttpResponse:
    root = membership.shared_root(request.user, folder_id)
    context = {
        "folder": root,
        "page": Paginator(membership.members(root), PAGE_SIZE).get_page(request.GET.get("page")),
        "roles": Membership.Role.choices,
        "has_manager": root.memberships.filter(role=Membership.Role.MANAGER).exists(),
    }
    if policy.may(root, Action.MANAGE):
        pending = list(invitations.sent(request.user, folder_id))
        context |= {
            "invitations": pending,
            "held_count": sum(invitation.needs_confirmation for invitation in pending),
            "invitable": _choice_of(
                invitations.invitable(request.user, root), typed(request, "who")
            ),
            "former": membership.former_members(root),
            "access": AccessForm(root, None),
        }
    return render(request, "communities/members.html", context)


@require_POST
def change_member(request: SignedIn, folder_id: int, user_id: int) -> HttpResponse:
    root = membership.shared_root(request.user, folder_id, Action.MANAGE)
    action = request.POST.get("action", "")
    if action not in ("remove", "block", "unblock"):
        return _change_role(request, root, user_id)
    if action == "remove":
        membership.remove(request.user, folder_id, user_id)
        message = gettext("%(person)s is removed.")
    elif action == "unblock":
        membership.unblock(request.user, folder_id, user_id)
        message = gettext("%(person)s is no longer blocked.")
    elif membership.block(request.user, folder_id, user_id):
        message = gettext("%(person)s is blocked.")
    else:
        message = gettext("%(person)s is already blocked.")
    messages.success(request, message % {"person": User.objects.get(pk=user_id)})
    return back(request)


def _change_role(request: SignedIn, root: Folder, user_id: int) -> HttpResponse:
    member = get_object_or_404(membership.members(root), user=user_id)
    role = request.POST.get("role", "")
    values = {"person": member.user, "role": word(role)}
    if role == member.role:
        messages.info(request, gettext("%(person)s is already a %(role)s.") % values)
        return back(request)
    is_self_demotion = member.user == request.user and role in Membership.Role.values
    if (role == Membership.Role.MANAGER or is_self_demotion) and "confirm" not in request.POST:
        context = {"folder": root, "member": member, "role": role}
        return render(request, "communities/confirm_role.html", context)
    membership.set_role(request.user, root.pk, user_id, role)
    return back(request, gettext("%(person)s is now a %(role)s.") % values)


@require_POST
def access(request: SignedIn, folder_id: int) -> HttpResponse:
    form = AccessForm(membership.shared_root(request.user, folder_id, Action.MANAGE), request.POST)
    if not form.is_valid():
        raise Refused(gettext("Choose a role for people who join."))
    confirm = "confirm" in request.POST
    if directory.configure(request.user, folder_id, confirm=confirm, **form.cleaned_data):
        return back(request, gettext("The access settings are saved."))
    messages.info(request, gettext("The access settings are unchanged."))
    return back(request)


def unmanaged(request: SignedIn) -> HttpResponse:
    return render(
        request, "communities/unmanaged.html", {"roots": membership.unmanaged(request.user)}
    )


@require_POST
def appoint(request: SignedIn, folder_id: int) -> HttpResponse:
    member = membership.appoint(request.user, folder_id, parse_id(request.POST.get("user")))
    message = gettext("%(person)s is now the manager of “%(group)s”.")
    return back(request, message % {"person": member.user, "group": member.root})


def _choice_of(people: QuerySet[User], name: str) -> Page[User]:
    for part in name.split()[:5]:
        people = people.filter(full_name__icontains=part)
    return Paginator(people, PAGE_SIZE).page(1)
