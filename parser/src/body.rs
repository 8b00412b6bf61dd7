//! A response's body, decoded and parsed once for all of its selectors.
//!
//! A body that is not in its stated format is still parsed as what it is, since a wall in front of an API is HTML.

use std::borrow::Cow;
use std::cell::OnceCell;

use creel_shared::project::{Page, PageFormat};
use creel_shared::response::Response;
use creel_shared::text::printable;
use encoding_rs::{Encoding, UTF_8};
use serde_json::Value as Json;
use url::Url;

use crate::encoding::{self, Decoded};
use crate::format::{self, Format, Needs};
use crate::html::{Document, MAX_OPEN_ELEMENTS, Stop};

pub struct Body<'a> {
    url: &'a Url,
    media_type: String,
    declared: Option<PageFormat>,
    format: Format,
    decoded: Decoded<'a>,
    /// Nothing where the text was never a candidate.
    json: Option<serde_json::Result<Json>>,
    html: Option<Result<Document, Stop>>,
    base: OnceCell<Option<Url>>,
}

impl<'a> Body<'a> {
    pub fn parse(page: &Page, needs: Needs, url: &'a Url, response: &Response, bytes: &'a [u8]) -> Self {
        let content_type = response.headers.get("content-type").unwrap_or_default();
        let media_type = format::media_type(content_type);
        let format = Format::choose(page.format, &media_type, url, needs);
        // An address that ends in `.pdf` may still answer with a wall.
        let is_opaque = format == Format::Binary && !bytes.trim_ascii_start().starts_with(b"<");
        let bytes = if is_opaque { &[] } else { bytes };
        let mut decoded = encoding::decode(bytes, page.encoding.or_else(|| encoding::of_content_type(content_type)));

        let start = decoded.text.trim_start();
        let json = (format == Format::Json || start.starts_with(['{', '['])).then(|| serde_json::from_str(start));
        let html = (format == Format::Html || start.starts_with('<')).then(|| parse_html(bytes, &mut decoded));
        Self { url, media_type, declared: page.format, format, decoded, json, html, base: OnceCell::new() }
    }

    pub fn text(&self) -> &str {
        &self.decoded.text
    }

    pub fn html(&self) -> Option<&Document> {
        self.html.as_ref()?.as_ref().ok()
    }

    pub fn json(&self) -> Option<&Json> {
        self.json.as_ref()?.as_ref().ok()
    }

    pub fn is_blank(&self) -> bool {
        self.format != Format::Binary && self.text().trim_start().is_empty()
    }

    /// Why selectors with these needs cannot read this body, if they cannot.
    pub fn misfit(&self, needs: Needs) -> Option<String> {
        let media_type = printable(&self.media_type);
        let is_json = self.json().is_some();
        let wants_json = needs.json || self.declared == Some(PageFormat::Json);
        let stated = match self.declared {
            Some(_) => "the page's `format`".to_owned(),
            None if self.media_type.is_empty() => "the URL's ending".to_owned(),
            None => format!("its content type ({media_type}) or URL"),
        };
        Some(match self.format {
            Format::Binary if needs.text => format!("the response is not HTML or JSON, by {stated}"),
            Format::Html if wants_json && is_json => {
                format!(r#"the body is JSON, but is HTML by {stated}; set format = "json""#)
            }
            Format::Html if wants_json => "the selectors need JSON, and the body is HTML".to_owned(),
            Format::Json if (wants_json || is_json) && self.decoded.is_damaged => {
                format!("the body is not valid {}; set `encoding`", self.decoded.encoding.name())
            }
            Format::Json if wants_json && !is_json => match &self.json {
                _ if self.is_blank() => "the body is empty, not JSON".to_owned(),
                Some(Err(why)) if self.html.is_none() => format!("the body is not JSON: {why}"),
                _ => "the body is HTML, not JSON".to_owned(),
            },
            _ if needs.html && is_json && self.declared != Some(PageFormat::Html) => {
                "`css` and `attr` need HTML, and the body is JSON; select with `json`".to_owned()
            }
            Format::Json if needs.html => {
                format!(r#"`css` and `attr` need HTML, and the body is JSON by {stated}; set format = "html""#)
            }
            _ if matches!(self.html, Some(Err(_))) => {
                format!("the page's elements nest more than {MAX_OPEN_ELEMENTS} deep")
            }
            _ => return None,
        })
    }

    /// Resolves a reference as a browser would: against `<base href>`, with the query in the page's encoding.
    pub fn resolve(&self, reference: &str) -> Result<Url, url::ParseError> {
        let base = self
            .base
            .get_or_init(|| self.url.join(self.html()?.base_href()?).ok().filter(|base| !base.cannot_be_a_base()));
        let options = Url::options().base_url(Some(base.as_ref().unwrap_or(self.url)));
        let encoding = self.decoded.encoding;
        if encoding == UTF_8 || self.html().is_none() {
            return options.parse(reference);
        }
        options.encoding_override(Some(&|query| encode(encoding, query))).parse(reference)
    }
}

fn encode<'a>(encoding: &'static Encoding, text: &'a str) -> Cow<'a, [u8]> {
    encoding.encode(text).0
}

fn parse_html<'a>(bytes: &'a [u8], decoded: &mut Decoded<'a>) -> Result<Document, Stop> {
    match Document::parse(&decoded.text, (!decoded.is_certain).then_some(decoded.encoding)) {
        Err(Stop::Declares(encoding)) => {
            *decoded = encoding::decode(bytes, Some(encoding));
            Document::parse(&decoded.text, None)
        }
        parsed => parsed,
    }
}
