"""Makes the server an OAuth protected resource whose tokens are verified by introspection (RFC 7662)."""

from urllib.parse import urlsplit

import httpx2
from mcp.server.auth.provider import AccessToken, TokenVerifier
from mcp.server.auth.settings import AuthSettings


def settings(issuer: str, resource: str) -> AuthSettings:
    return AuthSettings.model_validate(
        {
            "issuer_url": issuer,
            "resource_server_url": resource,
            "required_scopes": ["mcp:basic"],
            "validate_token_resource": True,
        }
    )


class IntrospectionVerifier(TokenVerifier):
    """Accepts active tokens for this resource. The SDK's middleware checks the expiry and the scopes."""

    def __init__(self, issuer: str, resource: str) -> None:
        parts = urlsplit(issuer)
        location = parts._replace(path="/.well-known/oauth-authorization-server" + parts.path.rstrip("/"))
        metadata = httpx2.get(location.geturl(), trust_env=False).raise_for_status().json()
        if "introspection_endpoint" not in metadata:
            raise SystemExit(f"the metadata of {issuer} has no introspection_endpoint")
        self._endpoint: str = metadata["introspection_endpoint"]
        self._resource = resource
        self._http = httpx2.AsyncClient(trust_env=False)

    async def verify_token(self, token: str) -> AccessToken | None:
        response = await self._http.post(self._endpoint, data={"token": token})
        claims = response.raise_for_status().json()
        audience = claims.get("aud")
        audiences = audience if isinstance(audience, list) else [audience]
        if claims.get("active") is not True or self._resource not in audiences or not claims.get("exp"):
            return None
        return AccessToken(
            token=token,
            client_id=claims.get("client_id", "unknown"),
            scopes=claims.get("scope", "").split(),
            expires_at=claims["exp"],
            resource=self._resource,
        )
