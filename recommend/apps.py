from django.apps import AppConfig

from activity import sections


class RecommendConfig(AppConfig):
    name = "recommend"

    def ready(self) -> None:
        sections.register("recommend.report.new_recommendations")
