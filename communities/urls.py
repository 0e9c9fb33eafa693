from django.urls import path

from communities.api import discussion as discussion_api
from communities.api import members as member_api
from communities.api.notifications import NotificationList
from communities.views import discussion, invitations, members, notifications

pages = [
    path("communities/", members.communities, name="communities"),
    path("communities/new/", members.new_group, name="new-group"),
    path("folders/<id:folder_id>/join/", members.join, name="join"),
    path("folders/<id:folder_id>/leave/", members.leave, name="leave"),
    path("folders/<id:folder_id>/access/", members.access, name="access"),
    path("folders/<id:folder_id>/members/", members.members, name="members"),
    path("folders/<id:folder_id>/members/<id:user_id>/", members.change_member, name="member"),
    path("folders/<id:folder_id>/invite/", invitations.send_invitations, name="invite"),
    path("invitations/<id:invitation_id>/accept/", invitations.accept_invitation, name="accept"),
    path(
        "invitations/<id:invitation_id>/withdraw/", invitations.withdraw_invitation, name="withdraw"
    ),
    path(
        "invitations/<id:invitation_id>/resend/",
        invitations.resend_invitation,
        name="resend-invitation",
    ),
    path(
        "invitations/<id:invitation_id>/link/",
        invitations.create_invitation_link,
        name="create-invitation-link",
    ),
    path(
        "invitations/link/<slug:secret>/", invitations.open_invitation_link, name="invitation-link"
    ),
    path(
        "notifications/dismiss/", notifications.dismiss_notifications, name="dismiss-notifications"
    ),
    path("admin/unmanaged/", members.unmanaged, name="unmanaged"),
    path("admin/unmanaged/<id:folder_id>/", members.appoint, name="appoint"),
    path("folders/<id:folder_id>/forum/", discussion.forum, name="forum"),
    path("threads/<id:note_id>/", discussion.thread, name="thread"),
    path("threads/<id:note_id>/moderate/", discussion.moderate, name="moderate"),
    path("notes/<id:note_id>/reply/", discussion.reply, name="reply"),
    path("notes/<id:note_id>/edit/", discussion.edit_note, name="edit-note"),
    path("notes/<id:note_id>/delete/", discussion.delete_note, name="delete-note"),
    path("items/<id:item_id>/reviews/", discussion.ask_review, name="ask-review"),
    path("reviews/<id:review_id>/submit/", discussion.submit_review, name="submit-review"),
    path("reviews/<id:review_id>/release/", discussion.release_review, name="release-review"),
    path("reviews/<id:review_id>/cancel/", discussion.cancel_review, name="cancel-review"),
]

routes = [
    path("communities/", member_api.Directory.as_view()),
    path("folders/<id:folder_id>/join/", member_api.Join.as_view()),
    path("folders/<id:folder_id>/leave/", member_api.Leave.as_view()),
    path("folders/<id:folder_id>/access/", member_api.FolderAccess.as_view()),
    path("folders/<id:folder_id>/members/", member_api.Members.as_view()),
    path("folders/<id:folder_id>/members/<id:user_id>/", member_api.Member.as_view()),
    path("folders/<id:folder_id>/blocks/", member_api.Blocks.as_view()),
    path("folders/<id:folder_id>/blocks/<id:user_id>/", member_api.OneBlock.as_view()),
    path("folders/<id:folder_id>/invitations/", member_api.SentInvitations.as_view()),
    path("invitations/", member_api.ReceivedInvitations.as_view()),
    path("invitations/<id:invitation_id>/", member_api.OneInvitation.as_view()),
    path("notifications/", NotificationList.as_view()),
    path("unmanaged/", member_api.Unmanaged.as_view()),
    path("unmanaged/<id:folder_id>/", member_api.Appointment.as_view()),
    path("folders/<id:folder_id>/threads/", discussion_api.Threads.as_view()),
    path("threads/<id:note_id>/", discussion_api.Thread.as_view()),
    path("notes/<id:note_id>/", discussion_api.OneNote.as_view()),
    path("notes/<id:note_id>/replies/", discussion_api.Replies.as_view()),
    path("items/<id:item_id>/reviews/", discussion_api.Reviews.as_view()),
    path("reviews/", discussion_api.MyReviews.as_view()),
    path("reviews/<id:review_id>/", discussion_api.OneReview.as_view()),
    path("reviews/<id:review_id>/release/", discussion_api.ReviewRelease.as_view()),
]
