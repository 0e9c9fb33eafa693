from folders.models import CitationKey, Reference
from folders.references.keys import KeyAllocator


def test_a_key_that_thousands_of_works_share_gets_its_suffix_in_few_queries(
    owner, django_assert_max_num_queries
):
    root_id = owner.folder("Leaflets", kind="project")
    earlier = Reference.objects.create(root_id=root_id, key="Leaflet")
    keys = ["Leaflet", *(f"Leaflet-{suffix}" for suffix in range(2, 5_001))]
    CitationKey.objects.bulk_create(
        CitationKey(root_id=root_id, reference=earlier, key=key, normalized_key=key.lower())
        for key in keys
    )
    allocator = KeyAllocator(root_id)
    references = [Reference(root_id=root_id) for _ in range(3)]
    with django_assert_max_num_queries(30):
        for reference in references:
            allocator.assign_primary_key(reference, "Leaflet")
    assert [each.key for each in references] == ["Leaflet-5001", "Leaflet-5002", "Leaflet-5003"]
    assert len(allocator._rows) < 40

    Reference.objects.bulk_create(references)
    allocator.save()
    KeyAllocator(root_id).assign_primary_key(references[1], "Leaflet")
    assert references[1].key == "Leaflet-5002"
