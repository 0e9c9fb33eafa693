from django.urls import path

from harvest import api, views

pages = [
    path("admin/archives/", views.archives, name="archives"),
    path("admin/archives/follow/", views.follow, name="follow-archive"),
    path("admin/archives/<id:archive_id>/", views.archive, name="archive"),
    path("admin/archives/<id:archive_id>/harvest/", views.harvest_now, name="harvest-now"),
    path("admin/archives/<id:archive_id>/pause/", views.pause, name="pause-archive"),
    path("admin/archives/<id:archive_id>/sweep/", views.decide_sweep, name="decide-sweep"),
    path("admin/archives/<id:archive_id>/remove/", views.remove, name="remove-archive"),
    path("admin/archives/<id:archive_id>/offer/", views.set_offered, name="offer-archive"),
    path("admin/archives/try/", views.try_out, name="try-archive"),
    path("proposals/", views.propose, name="propose"),
    path("proposals/<id:proposal_id>/decline/", views.decline_proposal, name="decline-proposal"),
]

routes = [
    path("archives/", api.Archives.as_view()),
    path("archives/<id:archive_id>/", api.OneArchive.as_view()),
    path("archives/<id:archive_id>/harvests/", api.Harvests.as_view()),
    path("archives/<id:archive_id>/sweep/", api.Sweep.as_view()),
    path("archives/<id:archive_id>/offer/", api.Offer.as_view()),
    path("archives/try/", api.TryOut.as_view()),
    path("proposals/", api.Proposals.as_view()),
    path("proposals/<id:proposal_id>/", api.OneProposal.as_view()),
]
