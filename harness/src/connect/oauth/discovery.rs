//! Finding the metadata of a protected server and of its authorization server.

use http::HeaderValue;
use mcp_proctor_mock::oauth::uri::{issuer_metadata_urls, resource_metadata_urls};
use mcp_proctor_mock::oauth::{Endpoint, Visit};
use mcp_proctor_scenarios::Era;
use mcp_proctor_scenarios::wire::headers;
use serde_json::Value;
use url::Url;

use super::web::{Answered, Web, get};
use crate::judge::challenge::Challenge;

const MAX_REDIRECTS: usize = 3;

/// The search for one JSON document.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// The document, and the URL at which we asked for it.
    pub found: Option<(Url, Value)>,
    /// The last request made for each URL.
    pub visits: Vec<Visit>,
    /// What was at each URL that did not have it.
    pub misses: Vec<String>,
    /// Whether some URL could not be tried, or its server was in trouble, so that the document may yet exist.
    pub inconclusive: bool,
}

impl Search {
    pub fn document(&self) -> Option<&Value> {
        self.found.as_ref().map(|(_, document)| document)
    }

    pub fn why_not(&self) -> String {
        self.misses.join("; ")
    }
}

impl Web {
    /// Looks at the URL in the challenge, and then at the well-known ones.
    pub async fn resource_metadata(&self, challenge: &Challenge) -> Search {
        let hinted = challenge.resource_metadata.as_ref().and_then(|hint| Url::parse(hint).ok());
        let mut urls = resource_metadata_urls(&self.endpoint);
        urls.retain(|url| Some(url) != hinted.as_ref());
        self.search(Endpoint::ResourceMetadata, hinted.into_iter().chain(urls).collect()).await
    }

    pub async fn issuer_metadata(&self, issuer: &Url) -> Search {
        self.search(Endpoint::IssuerMetadata, issuer_metadata_urls(issuer)).await
    }

    async fn search(&self, endpoint: Endpoint, urls: Vec<Url>) -> Search {
        let mut search = Search::default();
        for url in urls {
            let visit = match self.follow(endpoint, url.clone()).await {
                Ok(visit) => visit,
                Err(why) => {
                    search.misses.push(why);
                    search.inconclusive = true;
                    continue;
                }
            };
            let (status, document) = (visit.status().unwrap_or_default(), visit.body());
            search.visits.push(visit);
            // Some servers answer every path with 200 and a status object, which is no metadata.
            let known = ["resource", "authorization_servers", "issuer", "token_endpoint"];
            match status {
                200 if known.iter().any(|member| document.get(member).is_some()) => {
                    search.found = Some((url, document));
                    break;
                }
                200 => search.misses.push(format!("{url} is no metadata document")),
                _ => search.misses.push(format!("{url} answered HTTP {status}")),
            }
            search.inconclusive |= matches!(status, 429 | 502..=504);
        }
        search
    }

    /// Metadata is public and is asked for without a token, so its redirects are safe to follow.
    async fn follow(&self, endpoint: Endpoint, mut url: Url) -> Result<Visit, String> {
        for _ in 0..=MAX_REDIRECTS {
            let mut call = get(url.clone());
            call.headers.insert(headers::PROTOCOL_VERSION, HeaderValue::from_static(Era::Legacy.newest().as_str()));
            let visit = self.send(endpoint, call).await?;
            match visit.redirect() {
                Some(next) => url = next,
                None => return Ok(visit),
            }
        }
        Err(format!("{url} is more than {MAX_REDIRECTS} redirects away"))
    }
}

/// The texts in a member that should be a list of them.
pub fn texts<'a>(document: &'a Value, member: &str) -> Vec<&'a str> {
    document[member].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}
