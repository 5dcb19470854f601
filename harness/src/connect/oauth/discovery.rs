//! Finds the two metadata documents of OAuth: that of a protected server, and that of its authorization server.

use http::HeaderValue;
use mcp_proctor_scenarios::wire::{BufferedExchange, headers, is_gateway_failure};
use mcp_proctor_scenarios::{Era, json};
use serde_json::Value;
use url::Url;

use super::http::{OAuthHttp, RequestError, get_json};
use super::urls::{issuer_metadata_urls, resource_metadata_urls};
use crate::judge::challenge::Challenge;

const MAX_REDIRECTS: usize = 3;
/// A metadata document has at least one of these. Some servers answer every path with 200 and some other JSON.
const METADATA_MEMBERS: [&str; 4] = ["resource", "authorization_servers", "issuer", "token_endpoint"];

/// The result of looking for a metadata document at several URLs in turn.
#[derive(Clone, Debug, Default)]
pub struct MetadataSearch {
    pub found: Option<FoundMetadata>,
    /// The exchange for each URL that answered, after any redirects. If the document was found, its exchange is last.
    pub exchanges: Vec<BufferedExchange>,
    /// Whether a URL was unreachable, overloaded or behind a firewall, so that a missing document may exist after all.
    pub inconclusive: bool,
    /// What went wrong at each URL that did not have the document.
    misses: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FoundMetadata {
    /// The URL that we asked for, before any redirects.
    pub url: Url,
    pub document: Value,
}

impl MetadataSearch {
    pub fn document(&self) -> Option<&Value> {
        self.found.as_ref().map(|found| &found.document)
    }

    /// Says what went wrong at each URL that did not have the document.
    pub fn describe_misses(&self) -> String {
        self.misses.join("; ")
    }
}

/// Looks for the protected resource metadata at the URL in the challenge, and then at the well-known URLs.
pub async fn find_resource_metadata(http: &OAuthHttp, challenge: &Challenge) -> MetadataSearch {
    let mut urls = resource_metadata_urls(&http.endpoint);
    if let Some(named) = challenge.resource_metadata.as_ref().and_then(|url| Url::parse(url).ok()) {
        urls.retain(|url| *url != named);
        urls.insert(0, named);
    }
    search(http, urls).await
}

/// Looks for an authorization server's metadata at the well-known URLs.
pub async fn find_issuer_metadata(http: &OAuthHttp, issuer: &Url) -> MetadataSearch {
    search(http, issuer_metadata_urls(issuer)).await
}

async fn search(http: &OAuthHttp, urls: Vec<Url>) -> MetadataSearch {
    let mut search = MetadataSearch::default();
    for url in urls {
        let exchange = match get_following_redirects(http, url.clone()).await {
            Ok(exchange) => exchange,
            Err(error) => {
                search.misses.push(error.to_string());
                search.inconclusive = true;
                continue;
            }
        };
        let status = exchange.response.status;
        let document = exchange.response.json();
        // A firewall in front of another host may turn away us, and not the clients that count.
        let may_be_firewall = status == 403
            && url.origin() != http.endpoint.origin()
            && headers::has_content_type(&exchange.response.headers, "text/html");
        search.exchanges.push(exchange);
        if status != 200 {
            search.misses.push(format!("{url} answered HTTP {status}"));
            search.inconclusive |= is_overloaded(status) || may_be_firewall;
        } else if METADATA_MEMBERS.iter().any(|member| document.get(member).is_some()) {
            search.found = Some(FoundMetadata { url, document });
            break;
        } else {
            search.misses.push(format!("{url} answered with no metadata document"));
        }
    }
    search
}

/// Metadata is public and is fetched without a token, so its redirects are safe to follow.
async fn get_following_redirects(http: &OAuthHttp, mut url: Url) -> Result<BufferedExchange, RequestError> {
    for _ in 0..=MAX_REDIRECTS {
        let mut request = get_json(url);
        request.headers.insert(headers::PROTOCOL_VERSION, HeaderValue::from_static(Era::Legacy.newest().as_str()));
        let exchange = http.send_with_retries(request).await?;
        match exchange.redirect() {
            Some(next) => url = next,
            None => return Ok(exchange),
        }
    }
    Err(RequestError::TooManyRedirects { url: url.into(), limit: MAX_REDIRECTS })
}

/// Whether an HTTP status comes from a rate limit or a failing gateway, and so says nothing about the request.
pub fn is_overloaded(status: u16) -> bool {
    status == 429 || is_gateway_failure(status)
}

/// The strings in a member that should be a list of strings.
pub fn string_list<'a>(document: &'a Value, member: &str) -> Vec<&'a str> {
    json::items(&document[member]).iter().filter_map(Value::as_str).collect()
}
