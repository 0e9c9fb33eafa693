from django.apps import AppConfig

from activity import sections
from folders import link_revocation


class ExchangeConfig(AppConfig):
    name = "exchange"

    def ready(self) -> None:
        sections.register("exchange.alerts.new_matches")
        link_revocation.register_revoker("exchange.link_revocation.revoke_links")
