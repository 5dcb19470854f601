//! The evidence of a finding about OAuth: a few HTTP exchanges, with one place marked and no credential shown.

use bytes::Bytes;
use http::Method;
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest, BufferedResponse, Framing};
use mcp_proctor_scenarios::{Frame, Role};
use url::{Position, Url};

use super::secrets::{shown_grant, shown_parameters};
use crate::judge::{Spot, Traffic};

/// How many exchanges are shown before the marked one, and after it.
const MAX_EARLIER: usize = 3;
const MAX_LATER: usize = 2;
const MAX_PARAMETERS: usize = 16;
const MAX_URL_CHARS: usize = 200;

/// What one exchange of the evidence was. That decides how much of it is safe to show.
#[derive(Clone, Copy)]
pub enum Exchange<'a> {
    /// A request for metadata, or to an authorization server.
    OAuth(&'a BufferedRequest, Option<&'a BufferedResponse>),
    /// A request to the MCP endpoint.
    Mcp(&'a BufferedRequest, Option<&'a BufferedResponse>),
    /// The URL to which an authorization server sent the browser.
    Redirect(&'a Url),
    /// A line that a client printed.
    Output(&'a str),
}

/// A place in a request or a response. If what it names is missing, the absence is marked.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// The path of a request.
    Path,
    Status,
    /// The header of this lower-case name.
    Header(&'a str),
    /// A parameter of a request's query or form, or of the URL to which a response redirects.
    Parameter(&'a str),
    /// A member of a JSON body, such as `issuer` or `redirect_uris/1`.
    Member(&'a str),
    /// This text, in a header or in a client's output.
    Text(&'a str),
}

/// HTTP traffic that can be shown beside a finding.
pub trait Shown {
    fn exchange(&self) -> Exchange<'_>;

    fn in_request<'a>(&'a self, place: Place<'a>) -> Evidence<'a> {
        Evidence::new(self.exchange(), Role::Client, place)
    }

    fn in_response<'a>(&'a self, place: Place<'a>) -> Evidence<'a> {
        Evidence::new(self.exchange(), Role::Server, place)
    }
}

impl Shown for BufferedExchange {
    fn exchange(&self) -> Exchange<'_> {
        Exchange::OAuth(&self.request, Some(&self.response))
    }
}

#[derive(Clone)]
pub struct Evidence<'a> {
    earlier: Vec<Exchange<'a>>,
    marked: Exchange<'a>,
    /// Who sent the part of that exchange in which the place is.
    sender: Role,
    place: Place<'a>,
    later: Vec<Exchange<'a>>,
}

impl<'a> Evidence<'a> {
    pub fn new(marked: Exchange<'a>, sender: Role, place: Place<'a>) -> Evidence<'a> {
        Evidence { earlier: Vec::new(), marked, sender, place, later: Vec::new() }
    }

    /// Also shows the last of these exchanges, which led to the marked one.
    pub fn after<S: Shown + 'a>(mut self, earlier: impl IntoIterator<Item = &'a S>) -> Evidence<'a> {
        self.earlier.extend(earlier.into_iter().map(Shown::exchange));
        self
    }

    /// Also shows the first of these exchanges, which followed the marked one.
    pub fn before<S: Shown + 'a>(mut self, later: impl IntoIterator<Item = &'a S>) -> Evidence<'a> {
        self.later.extend(later.into_iter().take(MAX_LATER).map(Shown::exchange));
        self
    }

    pub(super) fn lines(&self) -> Vec<Line> {
        let earlier = &self.earlier[self.earlier.len().saturating_sub(MAX_EARLIER)..];
        let unmarked = |exchange: &Exchange<'_>| [exchange.client_lines(None), exchange.server_lines(None)].concat();
        let mut lines: Vec<Line> = earlier.iter().flat_map(unmarked).collect();
        if self.sender == Role::Client {
            lines.extend(self.marked.client_lines(Some(self.place)));
        } else {
            lines.extend(self.marked.client_lines(None));
            lines.extend(self.marked.server_lines(Some(self.place)));
        }
        lines.extend(self.later.iter().flat_map(unmarked));
        lines
    }
}

impl Exchange<'_> {
    fn client_lines(self, place: Option<Place<'_>>) -> Vec<Line> {
        let request = match self {
            Exchange::OAuth(request, _) | Exchange::Mcp(request, _) => request,
            Exchange::Redirect(_) => return Vec::new(),
            Exchange::Output(text) => return body_lines(Role::Client, format!("(it printed) {text}").into(), place),
        };
        let mut head = Traffic::default();
        head.add_request_head(&request.head().into());
        let spot = match place {
            Some(Place::Path) => Some(Spot::Text(request.url.path())),
            other => spot_in_head(other),
        };
        let mut lines = lines_of(&head, Role::Client, spot);
        let is_oauth_post = matches!(self, Exchange::OAuth(..)) && request.method == Method::POST;
        if is_oauth_post && request.json().is_null() {
            lines.extend(parameters_line(Role::Client, "", &request.body, place));
            return lines;
        }
        // The query of the MCP endpoint is the user's own, and is shown only if it is the fault.
        if matches!(self, Exchange::OAuth(..)) || matches!(place, Some(Place::Parameter(_))) {
            lines.extend(parameters_line(Role::Client, "?", query_of(&request.url), place));
        }
        lines.extend(body_lines(Role::Client, request.body.clone(), place.filter(is_member)));
        lines
    }

    fn server_lines(self, place: Option<Place<'_>>) -> Vec<Line> {
        let (request, response) = match self {
            Exchange::OAuth(request, Some(response)) | Exchange::Mcp(request, Some(response)) => (request, response),
            Exchange::Redirect(url) => return Vec::from_iter(location_line(url, place)),
            _ => return Vec::new(),
        };
        let mut head = Traffic::default();
        head.add_response_head(&response.head().into());
        let mut lines = lines_of(&head, Role::Server, spot_in_head(place));
        // The body of a redirect often repeats its URL, with the code.
        if let Some(url) = response.location(&request.url) {
            lines.extend(location_line(&url, place));
            return lines;
        }
        let body = match self {
            // What the MCP endpoint serves may be the user's data.
            Exchange::Mcp(..) if response.status < 400 => Bytes::new(),
            Exchange::OAuth(..) if request.method == Method::POST => shown_grant(response).unwrap_or_default().into(),
            _ => response.body.clone(),
        };
        lines.extend(body_lines(Role::Server, body, place.filter(is_member)));
        lines
    }
}

fn is_member(place: &Place<'_>) -> bool {
    matches!(place, Place::Member(_))
}

fn spot_in_head(place: Option<Place<'_>>) -> Option<Spot<'_>> {
    match place? {
        Place::Status => Some(Spot::Status),
        Place::Header(name) => Some(Spot::Header(name)),
        Place::Text(text) => Some(Spot::Text(text)),
        Place::Path | Place::Parameter(_) | Place::Member(_) => None,
    }
}

fn lines_of(traffic: &Traffic, sender: Role, spot: Option<Spot<'_>>) -> Vec<Line> {
    spot.map_or_else(|| traffic.lines(), |spot| traffic.marked(sender, &spot).lines)
}

fn body_lines(sender: Role, body: Bytes, place: Option<Place<'_>>) -> Vec<Line> {
    if body.is_empty() {
        return Vec::new();
    }
    let frame = Frame::new(body, Framing::Body);
    let mut traffic = Traffic::default();
    traffic.add_frame(sender, &frame);
    match (place, frame.json()) {
        (Some(Place::Member(path)), Ok(root)) => {
            lines_of(&traffic, sender, Some(Spot::Below(root, &format!("/{path}"))))
        }
        (Some(Place::Text(text)), _) => lines_of(&traffic, sender, Some(Spot::Text(text))),
        _ => traffic.lines(),
    }
}

fn query_of(url: &Url) -> &[u8] {
    url.query().unwrap_or_default().as_bytes()
}

fn location_line(url: &Url, place: Option<Place<'_>>) -> Option<Line> {
    let address = clip(&url[..Position::AfterPath], MAX_URL_CHARS);
    let start = format!("(redirect to) {address}");
    parameters_line(Role::Server, &format!("{start}?"), query_of(url), place).or(Some(Line::new(Role::Server, start)))
}

/// Shows a query or a form after `start`, decoded. There is no line if it is empty and nothing is missed in it.
fn parameters_line(sender: Role, start: &str, encoded: &[u8], place: Option<Place<'_>>) -> Option<Line> {
    let wanted = if let Some(Place::Parameter(name)) = place { Some(name) } else { None };
    let parameters: Vec<_> = shown_parameters(encoded).collect();
    let position = parameters.iter().position(|(name, _)| Some(name.as_str()) == wanted);
    let shown: Vec<&str> = parameters.iter().map(|(_, shown)| shown.as_str()).collect();
    let first = |shown: &[&str]| shown[..shown.len().min(MAX_PARAMETERS)].join("&");
    match (position, wanted) {
        (Some(position), _) => {
            let separated = |text: String| if text.is_empty() { text } else { text + "&" };
            let before = start.to_owned() + &separated(first(&shown[..position]));
            let after: String = shown[position + 1..].iter().take(MAX_PARAMETERS).flat_map(|it| ["&", it]).collect();
            Some(Line::marked(sender, [&before, shown[position], &after]))
        }
        (None, Some(name)) => {
            Some(Line::marked(sender, [&format!("{start}{} ", first(&shown)), &format!("(no {name} parameter)"), ""]))
        }
        (None, None) if shown.is_empty() => None,
        (None, None) => Some(Line::new(sender, start.to_owned() + &first(&shown))),
    }
}

#[cfg(test)]
mod tests {
    use http::header::LOCATION;

    use super::*;

    fn exchange(method: Method, url: &str, sent: &'static str, response: BufferedResponse) -> BufferedExchange {
        let request = BufferedRequest { body: sent.into(), ..BufferedRequest::new(method, url.parse().unwrap()) };
        BufferedExchange { request, response }
    }

    fn answer(status: u16, body: &'static str) -> BufferedResponse {
        BufferedResponse { body: body.into(), ..BufferedResponse::empty(status) }
    }

    #[test]
    fn no_credential_is_shown_under_any_name() {
        let redirect =
            answer(302, "Redirecting to /back?code=SECRET").with_header(LOCATION, "/back?code=SECRET&iss=me");
        let exchanges = [
            exchange(Method::GET, "https://a.example/authorize?SECRET&key=SECRET&scope=a+b", "", redirect),
            exchange(Method::POST, "https://a.example/token", "code=SECRET", answer(200, "access_token=SECRET")),
            exchange(Method::POST, "https://a.example/token", "", answer(200, r#"{"data":{"accessToken":"SECRET"}}"#)),
        ];
        let lines = exchanges[2].in_response(Place::Member("access_token")).after(&exchanges[..2]).lines();
        let text: String = lines.iter().map(|line| line.text.as_str()).collect();
        assert!(!text.contains("SECRET"), "{text}");
        assert!(["scope=a b", "code=…&iss=me", r#"{"data":"…"}"#].iter().all(|part| text.contains(part)), "{text}");
    }

    #[test]
    fn a_parameter_is_marked_or_else_its_absence() {
        let token = exchange(Method::POST, "https://a.example/token", "code=1&scope=a&client_id=b", answer(200, ""));
        let split = |name| token.in_request(Place::Parameter(name)).lines()[1].split().map(str::to_owned);
        assert_eq!(split("scope"), ["code=…&", "scope=a", "&client_id=b"]);
        assert_eq!(split("resource"), ["code=…&scope=a&client_id=b ", "(no resource parameter)", ""]);
    }
}
