"""Group lifecycle and membership: creating, joining, managing and leaving groups."""

import secrets
from collections.abc import Sequence

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Lower
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.models.groups import Group, Membership, MembershipQuerySet
from accounts.models.people import Person
from accounts.models.tokens import Token
from accounts.notices import notify_users, withdraw_notices
from jobs.translation import gettext as _

MAX_MEMBERS = 500
MAX_REPORTED_USERNAMES = 10


class InvitationRequiredError(PermissionDenied):
    """The user left the group, so its current join link does not admit them."""


def get_membership(user: Person, group_id: int) -> Membership:
    """Return `user`'s accepted membership of the group, or raise Http404.

    This is the access check for all group data: a non-member cannot tell whether the group exists.
    """
    return get_object_or_404(_filter_memberships(user, group_id).joined())


def get_owner_membership(user: Person, group_id: int) -> Membership:
    """Return `user`'s membership of the group. Raise PermissionDenied unless they own it."""
    return _require_owner(get_membership(user, group_id))


def get_sent_invitations(member: Membership) -> MembershipQuerySet:
    return Membership.objects.filter(group=member.group_id, invited_by=member.person_id, joined=None)


def get_invitation(user: Person, group_id: int) -> Membership:
    """Return `user`'s membership of the group, pending or accepted, or raise Http404."""
    return get_object_or_404(_filter_memberships(user, group_id))


def get_invitation_by_secret(user: Person, secret: str) -> Membership:
    """Return `user`'s membership of the group whose join link has `secret`, or an unsaved one if they have none."""
    group = get_object_or_404(Group, secret=secret)
    if membership := group.memberships.filter(person=user).first():
        return membership
    _check_link_admits(group, user)
    return Membership(group=group, person=user)


@transaction.atomic
def create_group(user: Person, name: str, about: str = "") -> Membership:
    """Create a group owned by `user`, and return the owner's membership."""
    group = Group.objects.create(name=name, about=about)
    return group.memberships.create(person=user, owner=True, joined=timezone.now())


@transaction.atomic
def invite_users(inviter: Membership, usernames: Sequence[str]) -> None:
    """Invite all of `usernames`, or none if one is invalid. Existing members and invitees are skipped."""
    _lock_group(inviter)
    group, users = inviter.group, _resolve_usernames(usernames)
    existing_user_ids = set(group.memberships.values_list("person", flat=True))
    invitees = [user for user in users if user.pk not in existing_user_ids]
    if not inviter.owner and group.removed.filter(pk__in=[user.pk for user in invitees]).exists():
        raise ValidationError(_("Only the owner can invite someone who was removed from the group."))
    _check_capacity(group, len(invitees))
    Membership.objects.bulk_create(Membership(group=group, person=user, invited_by=inviter.person) for user in invitees)
    text = _("%(person)s invites you to the group “%(group)s”.") % {"person": inviter.person, "group": group}
    notify_users(invitees, text, reverse("group-join", args=[group.pk]), sender=inviter.person, group=group)


@transaction.atomic
def join_group(invitation: Membership, interest_ids: Sequence[int]) -> Membership:
    """Accept `invitation` if it is pending, store `interest_ids` on it, and return the membership."""
    group, user = get_object_or_404(Group.objects.select_for_update(), pk=invitation.group_id), invitation.person
    if invitation.pk:
        membership = get_invitation(user, group.pk)
    else:
        if group.secret != invitation.group.secret:
            raise Http404
        _check_link_admits(group, user)
        _check_capacity(group, 1)
        membership = group.memberships.get_or_create(person=user)[0]
    membership.joined, membership.interests = membership.joined or timezone.now(), list(interest_ids)
    membership.save()
    group.removed.remove(user)
    group.departed.remove(user)
    withdraw_notices(reverse("group-join", args=[group.pk]), membership=membership)
    withdraw_notices(_build_removal_notice_url(group), person=user)
    return membership


@transaction.atomic
def leave_group(membership: Membership) -> None:
    """Delete `membership`, pending or accepted. The current join link does not readmit a member who left.

    If it was the owner's, the earliest remaining member becomes the owner. A group with no members is deleted.
    """
    _lock_group(membership)
    group = membership.group
    if membership.joined and group.secret:
        group.departed.add(membership.person)
    _delete_membership(membership)
    successor = group.members.first()
    if successor is None:
        group.delete()
    elif membership.owner:
        _promote_to_owner(successor)


def leave_all_groups(user: Person) -> None:
    """Remove `user` from every group. Call this before deleting a user, so that their groups keep an owner."""
    for membership in user.memberships.order_by("group"):
        leave_group(membership)


@transaction.atomic
def withdraw_from_groups(user: Person) -> None:
    """Remove `user`, who may be reactivated later, from every group that has other members.

    A group with no other member is kept, with its join link disabled and its invitations deleted.
    """
    for membership in user.memberships.order_by("group"):
        if _lock_group(membership).group.members.exclude(person=user).exists():
            leave_group(membership)
        else:
            set_join_link(membership, enabled=False)
            membership.group.memberships.exclude(person=user).delete()


@transaction.atomic
def remove_member(owner: Membership, username: str) -> None:
    """Delete the invitation or the membership of `username`. A member is notified, and blocked from join links."""
    _require_owner(_lock_group(owner))
    membership = get_object_or_404(owner.group.memberships, person__username=username, owner=False)
    if membership.joined:
        owner.group.removed.add(membership.person)
        text = _("You were removed from the group “%(group)s”.") % {"group": owner.group}
        notify_users([membership.person], text, _build_removal_notice_url(owner.group))
    _delete_membership(membership)


@transaction.atomic
def withdraw_invitation(owner: Membership, username: str) -> None:
    """Delete the pending invitation of `username`. Raise Http404 if there is none, as when it was just accepted."""
    _require_owner(_lock_group(owner))
    get_object_or_404(owner.group.memberships, person__username=username, joined=None).delete()


@transaction.atomic
def transfer_ownership(owner: Membership, username: str) -> None:
    _require_owner(_lock_group(owner))
    successor = get_object_or_404(owner.group.members, person__username=username, owner=False)
    owner.owner = False
    owner.save(update_fields=["owner"])
    withdraw_notices(owner.group.get_absolute_url(), membership=owner)
    _promote_to_owner(successor)


@transaction.atomic
def update_group(owner: Membership, **fields: str) -> None:
    """Update the group's `name` or `about` field."""
    _require_owner(_lock_group(owner))
    Group.objects.filter(pk=owner.group_id).update(**fields)
    owner.group.refresh_from_db()


@transaction.atomic
def set_join_link(owner: Membership, enabled: bool) -> None:
    """Enable the link by which any signed-in user can join, or permanently invalidate the current link."""
    _require_owner(_lock_group(owner))
    owner.group.secret = (owner.group.secret or secrets.token_urlsafe(24)) if enabled else None
    owner.group.save(update_fields=["secret"])
    if not enabled:
        owner.group.departed.clear()


def _filter_memberships(user: Person, group_id: int) -> MembershipQuerySet:
    """Return `user`'s memberships with `group_id`.

    The subquery is needed because Django handles integer overflow in a primary key lookup, but not in a foreign key
    lookup.
    """
    return Membership.objects.filter(person=user, group__in=Group.objects.filter(pk=group_id)).select_related("group")


def _build_removal_notice_url(group: Group) -> str:
    """Return the URL of the groups page, with a fragment that identifies the notices about removal from `group`."""
    return reverse("groups", fragment=f"group-{group.pk}")


def _check_link_admits(group: Group, user: Person) -> None:
    if group.removed.contains(user):
        raise Http404
    if group.departed.contains(user):
        raise InvitationRequiredError(_("You left this group, so you need a new invitation to come back."))


def _delete_membership(membership: Membership) -> None:
    """Delete `membership` and the pending invitations that it sent. Their notices cascade."""
    get_sent_invitations(membership).delete()
    membership.delete()


def _lock_group(membership: Membership) -> Membership:
    """Lock the group's row to serialize changes, and return `membership` with its state and `group` reloaded."""
    group = get_object_or_404(Group.objects.select_for_update(), pk=membership.group_id)
    current = get_object_or_404(Membership, pk=membership.pk)
    membership.owner, membership.joined, membership.group = current.owner, current.joined, group
    return membership


def _require_owner(membership: Membership) -> Membership:
    if not membership.owner:
        raise PermissionDenied(_("Only the group's owner can do this."))
    return membership


def _promote_to_owner(successor: Membership) -> None:
    successor.owner = True
    successor.save(update_fields=["owner"])
    notify_users(
        [successor.person],
        _("You now own the group “%(group)s”.") % {"group": successor.group},
        successor.group.get_absolute_url(),
        group=successor.group,
    )


def _check_capacity(group: Group, new_member_count: int) -> None:
    if group.memberships.count() + new_member_count > MAX_MEMBERS:
        raise ValidationError(_("A group holds at most %(most)d people, invitations included.") % {"most": MAX_MEMBERS})


def _resolve_usernames(usernames: Sequence[str]) -> set[Person]:
    """Return the active users with `usernames`, ignoring case. Raise ValidationError for unknown usernames.

    An account that only an import created counts as unknown: that it exists shows that its owner has borrowed.
    """
    names = [Person.normalize_username(username) for username in usernames]
    has_token = Exists(Token.objects.filter(person=OuterRef("pk")))
    active_users = Person.objects.filter(Q(unclaimed=False) | Q(added_by_operator=True) | has_token, is_active=True)
    users_by_name = {user.username: user for user in active_users.filter(username__in=names)}
    if unmatched_names := [name.lower() for name in names if name not in users_by_name]:
        matches = active_users.annotate(lowercase=Lower("username")).filter(lowercase__in=unmatched_names)
        users_by_name = {user.username.lower(): user for user in matches} | users_by_name
    if unknown_names := [name for name in names if name not in users_by_name and name.lower() not in users_by_name]:
        reported_names = ", ".join(unknown_names[:MAX_REPORTED_USERNAMES])
        raise ValidationError(_("Nobody here has the username %(names)s.") % {"names": reported_names})
    return {users_by_name.get(name) or users_by_name[name.lower()] for name in names}
