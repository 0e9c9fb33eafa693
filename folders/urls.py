from django.urls import path

from folders.api import folders as folder_api
from folders.api import items as item_api
from folders.api import operations as operation_api
from folders.views import folders, items, operations, trash

pages = [
    path("folders/tree/", folders.sidebar, name="folder-tree"),
    path("folders/<id:folder_id>/", folders.folder, name="folder"),
    path("folders/<id:folder_id>/new/", folders.new_folder, name="new-folder"),
    path("folders/<id:folder_id>/settings/", folders.folder_settings, name="folder-settings"),
    path("folders/<id:folder_id>/restrict/", folders.restrict, name="restrict"),
    path(
        "folders/<id:folder_id>/collections/", folders.choose_collections, name="folder-collections"
    ),
    path("folders/<id:folder_id>/selection/", operations.apply_selection_action, name="selection"),
    path("folders/<id:folder_id>/add/<slug:kind>/", items.new_item, name="new-item"),
    path("records/<id:record_id>/file/", items.file_record, name="file-record"),
    path("search/save/", items.save_query, name="save-query"),
    path("items/<id:item_id>/", items.item, name="item"),
    path("items/<id:item_id>/remove/", items.remove, name="remove-item"),
    path("items/<id:item_id>/rate/", items.rate, name="rate"),
    path("items/<id:item_id>/read/", items.mark_read, name="mark-read"),
    path("items/<id:item_id>/annotate/", items.annotate, name="annotate"),
    path("items/<id:item_id>/versions/", items.add_version, name="add-version"),
    path("items/<id:item_id>/versions/<id:number>/", items.download, name="download"),
    path("annotations/<id:annotation_id>/edit/", items.edit_annotation, name="edit-annotation"),
    path(
        "annotations/<id:annotation_id>/delete/", items.delete_annotation, name="delete-annotation"
    ),
    path("operations/", operations.show_progress, name="operation-progress"),
    path("operations/dismiss/", operations.dismiss_operation, name="dismiss-operation"),
    path("trash/", trash.entries, name="trash"),
    path("trash/<id:deletion_id>/restore/", trash.restore, name="restore"),
    path("trash/<id:deletion_id>/purge/", trash.purge, name="purge"),
]

routes = [
    path("folders/", folder_api.Folders.as_view()),
    path("folders/<id:folder_id>/", folder_api.OneFolder.as_view()),
    path("folders/<id:folder_id>/move-here/", folder_api.MoveHere.as_view()),
    path("folders/<id:folder_id>/copy-here/", folder_api.CopyHere.as_view()),
    path("folders/<id:folder_id>/restriction/", folder_api.FolderRestriction.as_view()),
    path("folders/<id:folder_id>/collections/", folder_api.DefaultCollections.as_view()),
    path("folders/<id:folder_id>/items/", item_api.Items.as_view()),
    path("folders/<id:folder_id>/documents/", item_api.Documents.as_view()),
    path("items/<id:item_id>/", item_api.OneItem.as_view()),
    path("items/<id:item_id>/rating/", item_api.ItemRating.as_view()),
    path("items/<id:item_id>/read/", item_api.ReadStatus.as_view()),
    path("items/<id:item_id>/annotations/", item_api.Annotations.as_view()),
    path("items/<id:item_id>/versions/", item_api.Versions.as_view()),
    path("items/<id:item_id>/versions/<id:number>/", item_api.Version.as_view()),
    path("annotations/<id:annotation_id>/", item_api.OneAnnotation.as_view()),
    path("operations/", operation_api.Operations.as_view()),
    path("operations/<id:operation_id>/", operation_api.OneOperation.as_view()),
    path("trash/", folder_api.Trash.as_view()),
    path("trash/<id:deletion_id>/", folder_api.TrashEntry.as_view()),
]
