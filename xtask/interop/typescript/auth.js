// Makes an endpoint an OAuth protected resource whose tokens are verified by introspection (RFC 7662).
import {
  getOAuthProtectedResourceMetadataUrl,
  OAuthError,
  OAuthErrorCode,
  oauthMetadataResponse,
  requireBearerAuth,
} from '@modelcontextprotocol/server';

/** @import { AuthInfo } from '@modelcontextprotocol/server' */
/** @import { Handler } from './http.js' */

const SCOPES = ['mcp:basic'];
const ISSUER_TIMEOUT_MS = 5000;

/**
 * @param {Handler} endpoint
 * @param {URL} resource
 * @param {string} issuer
 * @returns {Promise<Handler>}
 */
export async function protect(endpoint, resource, issuer) {
  const { origin, pathname } = new URL(issuer);
  const oauthMetadata = await askIssuer(
    `${origin}/.well-known/oauth-authorization-server${pathname.replace(/\/$/, '')}`,
  );
  const introspection = oauthMetadata.introspection_endpoint;
  if (!introspection) throw new Error(`the metadata of ${issuer} has no introspection_endpoint`);

  // The SDK's gate checks the expiry and the scopes.
  const gate = requireBearerAuth({
    verifier: { verifyAccessToken: (token) => introspect(introspection, token, resource) },
    requiredScopes: SCOPES,
    resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(resource),
  });
  return async (request) => {
    const metadata = oauthMetadataResponse(request, {
      oauthMetadata,
      resourceServerUrl: resource,
      scopesSupported: SCOPES,
    });
    if (metadata) return metadata;
    const caller = await gate(request);
    return caller instanceof Response ? caller : endpoint(request);
  };
}

/**
 * @param {string} introspection
 * @param {string} token
 * @param {URL} resource
 * @returns {Promise<AuthInfo>}
 */
async function introspect(introspection, token, resource) {
  const claims = await askIssuer(introspection, { method: 'POST', body: new URLSearchParams({ token }) });
  if (claims.active !== true || ![claims.aud].flat().includes(resource.href)) {
    throw new OAuthError(OAuthErrorCode.InvalidToken, 'The token is not active for this resource');
  }
  const scopes = claims.scope?.split(' ') ?? [];
  return { token, clientId: claims.client_id ?? 'unknown', scopes, expiresAt: claims.exp, resource };
}

/**
 * @param {string} url
 * @param {RequestInit} [init]
 * @returns {Promise<any>}
 */
async function askIssuer(url, init) {
  const response = await fetch(url, { ...init, redirect: 'error', signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response.json();
}
