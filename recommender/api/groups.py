"""Endpoints for groups and their members."""

from typing import Any

from django.urls import path, re_path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import groups
from accounts.api.base import Endpoint, StrictSerializer, attribute_errors_to, build_results_serializer
from accounts.models.groups import Membership
from recommender.api.serializers import NameSerializer
from recommender.collaborators.group_suggestions import suggest_groups
from recommender.forms.ids import MAX_ID
from recommender.reading_lists import members


class MemberSerializer(serializers.Serializer):
    username = serializers.CharField(source="person.username")
    name = serializers.CharField(help_text="Empty while it is an invitation.")
    owner = serializers.BooleanField()
    joined = serializers.DateTimeField(allow_null=True, help_text="Null while it is an invitation.")


class GroupSerializer(serializers.Serializer):
    """A group, and your place in it."""

    id = serializers.IntegerField(source="group_id")
    name = serializers.CharField(source="group.name")
    about = serializers.CharField(source="group.about")
    owner = serializers.BooleanField(help_text="Whether you own it.")
    joined = serializers.DateTimeField(allow_null=True, help_text="Null while it is an invitation.")
    interests = serializers.ListField(child=serializers.IntegerField(), help_text="With none, all of yours count.")
    link = serializers.SerializerMethodField(help_text="The path by which people can join. Only the owner sees it.")

    def get_link(self, membership: Membership) -> str | None:
        return membership.group.link if membership.owner else None


class NewGroupSerializer(StrictSerializer):
    name = serializers.CharField(max_length=100)
    about = serializers.CharField(max_length=300, allow_blank=True, required=False)


class GroupChangeSerializer(NewGroupSerializer):
    name = serializers.CharField(max_length=100, required=False)
    link = serializers.BooleanField(required=False, help_text="Make or withdraw the link to join.")


class UsernameSerializer(StrictSerializer):
    username = serializers.CharField(max_length=150)


class JoiningSerializer(StrictSerializer):
    interests = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=MAX_ID), max_length=100, required=False
    )


class OfferSerializer(serializers.Serializer):
    name = serializers.CharField()
    people = NameSerializer(many=True)


class GroupEndpoint(Endpoint):
    def get_membership(self, group_id: int) -> Membership:
        return groups.get_membership(self.user, group_id)

    def accept_invitation(self, invitation: Membership) -> Response:
        interest_ids = self.parse_body(JoiningSerializer).get("interests", invitation.interests)
        with attribute_errors_to("interests"):
            return Response(GroupSerializer(members.join_group(invitation, interest_ids)).data)


class GroupListEndpoint(GroupEndpoint):
    @extend_schema(operation_id="groups_list", responses=build_results_serializer(GroupSerializer))
    def get(self, request: Request) -> Response:
        """Your groups and invitations."""
        return self.render_results(GroupSerializer, self.user.memberships.select_related("group").order_by("group"))

    @extend_schema(request=NewGroupSerializer, responses={201: GroupSerializer})
    def post(self, request: Request) -> Response:
        """Start a group, which you then own."""
        owner = groups.create_group(self.user, **self.parse_body(NewGroupSerializer))
        return Response(GroupSerializer(owner).data, 201)


class SuggestedGroupsEndpoint(Endpoint):
    @extend_schema(responses=build_results_serializer(OfferSerializer))
    def get(self, request: Request) -> Response:
        """People who could make a group with you. Empty until you opt in to collaboration."""
        return self.render_results(OfferSerializer, suggest_groups(self.user))


class GroupDetailEndpoint(GroupEndpoint):
    @extend_schema(responses=GroupSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A group that you have joined."""
        return Response(GroupSerializer(self.get_membership(pk)).data)

    @extend_schema(request=GroupChangeSerializer, responses=GroupSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """For the owner: rename the group, or make or withdraw its link."""
        owner = self.get_membership(pk)
        changes: dict[str, Any] = self.parse_body(GroupChangeSerializer)
        if "link" in changes:
            groups.set_join_link(owner, changes.pop("link"))
        groups.update_group(owner, **changes)
        return Response(GroupSerializer(owner).data)


class InvitationsEndpoint(GroupEndpoint):
    @extend_schema(request=UsernameSerializer, responses={201: UsernameSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Invite someone. Any member may."""
        inviter, body = self.get_membership(pk), self.parse_body(UsernameSerializer)
        with attribute_errors_to("username"):
            groups.invite_users(inviter, [body["username"]])
        return Response(body, 201)


class JoinEndpoint(GroupEndpoint):
    @extend_schema(request=JoiningSerializer, responses=GroupSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Accept an invitation, or change which of your interests count. The group may see the names of those."""
        return self.accept_invitation(groups.get_invitation(self.user, pk))


class JoinByLinkEndpoint(GroupEndpoint):
    @extend_schema(operation_id="groups_join_by_link", request=JoiningSerializer, responses=GroupSerializer)
    def post(self, request: Request, secret: str) -> Response:
        """Join with the last part of a group's link. It answers 403 if you have left the group since it was made."""
        return self.accept_invitation(groups.get_invitation_by_secret(self.user, secret))


class LeaveEndpoint(GroupEndpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Leave, or decline an invitation. The group ends when its last member leaves."""
        groups.leave_group(groups.get_invitation(self.user, pk))
        return Response(status=204)


class OwnerEndpoint(GroupEndpoint):
    @extend_schema(request=UsernameSerializer, responses=GroupSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Make another member the owner."""
        owner = self.get_membership(pk)
        groups.transfer_ownership(owner, self.parse_body(UsernameSerializer)["username"])
        return Response(GroupSerializer(owner).data)


class MemberListEndpoint(GroupEndpoint):
    @extend_schema(responses=build_results_serializer(MemberSerializer))
    def get(self, request: Request, pk: int) -> Response:
        """The members, and those who are invited."""
        memberships = self.get_membership(pk).group.memberships.select_related("person").order_by("pk")
        return self.render_results(MemberSerializer, memberships)


class MemberDetailEndpoint(GroupEndpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int, username: str) -> Response:
        """For the owner: withdraw an invitation, or remove a member, whose shared links and invitations then end."""
        groups.remove_member(self.get_membership(pk), username)
        return Response(status=204)


urlpatterns = [
    path("groups/", GroupListEndpoint.as_view(), name="groups"),
    path("groups/suggested/", SuggestedGroupsEndpoint.as_view(), name="suggested-groups"),
    path("groups/join/<slug:secret>/", JoinByLinkEndpoint.as_view(), name="group-link"),
    path("groups/<int:pk>/", GroupDetailEndpoint.as_view(), name="group"),
    path("groups/<int:pk>/invitations/", InvitationsEndpoint.as_view(), name="group-invitations"),
    path("groups/<int:pk>/join/", JoinEndpoint.as_view(), name="group-join"),
    path("groups/<int:pk>/leave/", LeaveEndpoint.as_view(), name="group-leave"),
    path("groups/<int:pk>/owner/", OwnerEndpoint.as_view(), name="group-owner"),
    path("groups/<int:pk>/members/", MemberListEndpoint.as_view(), name="group-members"),
    re_path(
        r"^groups/(?P<pk>[0-9]{1,18})/members/(?P<username>[\w.@+-]+)/$",
        MemberDetailEndpoint.as_view(),
        name="group-member",
    ),
]
