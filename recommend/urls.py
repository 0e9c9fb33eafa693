from django.urls import path

from recommend import api, views

pages = [
    path("folders/<id:folder_id>/recommendations/", views.panel, name="recommendations"),
    path("folders/<id:folder_id>/triage/", views.apply_triage_action, name="triage"),
    path("folders/<id:folder_id>/topic/", views.topic, name="topic"),
    path("folders/<id:folder_id>/whats-new/", views.news, name="whats-new"),
    path("records/<id:record_id>/similar/", views.similar, name="similar"),
    path("people/<id:user_id>/contact/", views.ask_contact, name="ask-contact"),
    path("contacts/", views.list_contacts, name="contacts"),
    path("contacts/<id:contact_id>/", views.answer_contact, name="answer-contact"),
    path("admin/recommender/", views.admin_page, name="recommender"),
]

routes = [
    path("folders/<id:folder_id>/recommendations/", api.Recommendations.as_view()),
    path("folders/<id:folder_id>/dismissals/", api.Dismissals.as_view()),
    path("folders/<id:folder_id>/dismissals/<slug:kind>/<id:target>/", api.OneDismissal.as_view()),
    path("folders/<id:folder_id>/profile/", api.Topic.as_view()),
    path("folders/<id:folder_id>/whats-new/", api.WhatsNew.as_view()),
    path("records/<id:record_id>/similar/", api.Similar.as_view()),
    path("contacts/", api.Contacts.as_view()),
    path("contacts/<id:contact_id>/", api.OneContact.as_view()),
    path("recommender/", api.Recommender.as_view()),
]
