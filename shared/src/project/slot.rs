//! The place in a request where `paginate` puts a page number, an offset or a cursor. Nothing else in it changes.

use serde::Serialize;
use serde_json::Value as Json;

use super::pointer::Pointer;
use super::query;
use super::request_body::{BodyKind, RequestBody};
use super::toml_file::{Node, Section};
use crate::response::Request;
use crate::text::excerpt;

#[derive(Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Slot {
    /// In the URL's query.
    Param(String),
    /// In the `form` body.
    Field(String),
    /// In the `json_body`.
    Pointer(Pointer),
}

impl Slot {
    pub(super) fn read(paginate: &Section, page: &Section, body: Option<&RequestBody>) -> Option<Self> {
        if let Some(node) = paginate.node("pointer") {
            paginate.forbid(&["param"], "`pointer` already says where the page goes; keep one of them");
            let pointer = Pointer::read(node)?;
            if page.node("json_body").is_none() {
                return node
                    .fail("this points into `json_body`, and there is none; for a query or `form`, use `param`");
            }
            return match pointer.set(&body?.sample(), &Json::Null) {
                Some(_) => Some(Self::Pointer(pointer)),
                None => node
                    .fail("`json_body` has no such place: on the way is a value that is no table, or too short a list"),
            };
        }
        let hint =
            "name the query parameter or `form` field that chooses the page, or give a `pointer` into `json_body`";
        let name = paginate.require("param", hint).and_then(param)?;
        let form = body.filter(|body| body.kind == BodyKind::Form).map(RequestBody::sample);
        Some(if form.is_some_and(|form| query::get(&form, &name).is_some()) {
            Self::Field(name)
        } else {
            Self::Param(name)
        })
    }

    /// What the request has there, unless that is null or empty.
    pub fn get(&self, request: &Request) -> Option<Json> {
        self.written(request).filter(|value| !value.is_null() && value != "")
    }

    fn written(&self, request: &Request) -> Option<Json> {
        match self {
            Self::Param(name) => query::get(request.url.query()?, name).map(Json::from),
            Self::Field(name) => query::get(request.body.as_deref()?, name).map(Json::from),
            Self::Pointer(pointer) => pointer.get(request.body.as_deref()?),
        }
    }

    /// Nothing, if the request's body has no such place.
    pub fn set(&self, mut request: Request, value: &Json) -> Option<Request> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match self {
            Self::Param(name) => {
                let query = query::with(request.url.query().unwrap_or_default(), name, &text);
                request.url.set_query(Some(&query));
            }
            Self::Field(name) => request.body = Some(query::with(&request.body?, name, &text)),
            Self::Pointer(pointer) => request.body = Some(pointer.set(&request.body?, value)?),
        }
        Some(request)
    }

    /// A count is a JSON number, unless the body has a string in its place.
    pub fn set_count(&self, request: Request, count: u64) -> Option<Request> {
        let is_quoted = self.written(&request).is_some_and(|value| value.is_string());
        self.set(request, &if is_quoted { count.to_string().into() } else { count.into() })
    }

    /// The page or offset that a request asks for, if it names one.
    pub fn count(&self, request: &Request) -> Result<Option<u64>, String> {
        let Some(value) = self.get(request) else { return Ok(None) };
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let place = match self {
            Self::Param(name) => format!("the URL's `{name}`"),
            Self::Field(name) => format!("the form's `{name}`"),
            Self::Pointer(pointer) => format!("the body's `{pointer}`"),
        };
        text.parse().map(Some).map_err(|_| format!("`paginate` cannot count on from {}, {place}", excerpt(&text)))
    }
}

fn param(node: &Node) -> Option<String> {
    match node.text()?.trim() {
        name if name.is_empty() || name.contains(['?', '&', '=']) => {
            node.fail(r#"give the name alone, such as "page""#)
        }
        name if name.starts_with('/') => {
            node.fail("this is a name in the query; for a place in `json_body`, use `pointer`")
        }
        name => Some(name.to_owned()),
    }
}
