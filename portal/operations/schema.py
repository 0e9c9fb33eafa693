"""The database's tables as its applied migrations made them, which may be behind the code."""

from collections.abc import Collection

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

Migration = tuple[str, str]


def applied() -> list[Migration]:
    return sorted(MigrationLoader(connection).applied_migrations)


def is_newer(migrations: Collection[Migration], loader: MigrationLoader) -> bool:
    """Whether any of them comes from a later release."""
    known = {*loader.disk_migrations}.union(*(m.replaces for m in loader.disk_migrations.values()))
    return any(app in loader.migrated_apps for app, _ in set(migrations) - known)


def tables() -> dict[str, type[Model]]:
    loader = MigrationLoader(connection)
    state = loader.project_state(
        [key for key in loader.applied_migrations if key in loader.graph.nodes]
    )
    return {
        model._meta.db_table: model
        for model in state.apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }


def start_over(migrations: Collection[Migration]) -> None:
    """Give a database that holds no data exactly the tables of those migrations."""
    if not set(applied()) <= set(migrations):
        cascade = " CASCADE" if connection.vendor == "postgresql" else ""
        names = [*tables(), "django_migrations"]
        with connection.schema_editor() as editor:
            for name in names:
                editor.execute(f"DROP TABLE {editor.quote_name(name)}{cascade}")
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    wanted = [step for step in plan if (step[0].app_label, step[0].name) in migrations]
    executor.migrate([], plan=wanted)
