"""The sign-in providers that the environment names, as django-allauth wants them."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured


def configured(env: Any) -> list[dict[str, Any]]:
    name = env.str("CYCLADES_OIDC_NAME", "") or "your institution"
    found = [
        _provider(env, "OIDC", "sso", name, "", ["openid", "email", "profile"]),
        # ORCID speaks OpenID Connect too. Its public API has this one scope, and gives no address.
        _provider(env, "ORCID", "orcid", "ORCID", "https://orcid.org", ["openid"]),
    ]
    return [provider for provider in found if provider]


def _provider(
    env: Any, variable: str, key: str, name: str, default_url: str, scope: list[str]
) -> dict[str, Any] | None:
    names = [f"CYCLADES_{variable}_{part}" for part in ("URL", "CLIENT_ID", "CLIENT_SECRET")]
    url, client, secret = (env.str(name, "") for name in names)
    if not (url or client or secret):
        return None
    if not ((url := url or default_url) and client and secret):
        raise ImproperlyConfigured(f"{', '.join(names)} must be set together")
    if not url.startswith(("https://", "http://127.0.0.1:", "http://localhost:")):
        raise ImproperlyConfigured(f"{names[0]} must start with https://")
    options = {"server_url": url.rstrip("/"), "scope": scope, "oauth_pkce_enabled": key == "sso"}
    return {
        "provider_id": key,
        "name": name,
        "client_id": client,
        "secret": secret,
        "settings": options,
    }
