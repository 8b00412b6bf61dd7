//! A response's body, decoded and parsed once for all of its selectors.
//!
//! A body that is not in its stated format is still parsed as what it is, since a wall in front of an API is HTML.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::io;

use bytes::Bytes;
use creel_shared::payload::Payload;
use creel_shared::project::{Page, PageFormat, media_type};
use creel_shared::response::Headers;
use creel_shared::text::printable;
use encoding_rs::{Encoding, UTF_8};
use serde_json::Value as Json;
use url::Url;

use crate::encoding::{self, Decoded};
use crate::format::{self, Needs};
use crate::html::{Document, Stop};
use crate::records::trailer::Trailer;
use crate::{js, jsonld};

/// Enough of a file to tell that it is no web page.
const GLANCE: usize = 4096;
/// How much of a file that streams is read as one text, for a `regex` or as a wall.
const MOST_TEXT: usize = 64 << 20;
const MOST_NOTICE: u64 = 1 << 20;

/// A body with as much of it in memory as its format calls for.
pub struct Loaded {
    payload: Payload,
    bytes: Bytes,
    /// With none, it is text that only `regex` reads.
    format: Option<PageFormat>,
    label: Option<&'static Encoding>,
    /// What states its format, for a message.
    stated: String,
}

impl Loaded {
    pub fn new(page: &Page, needs: Needs, headers: &Headers, url: &Url, payload: &Payload) -> io::Result<Self> {
        let content_type = headers.get("content-type").unwrap_or_default();
        let label = page.encoding.or_else(|| encoding::of_content_type(content_type));
        let stated = match media_type(content_type) {
            _ if page.format.is_some() => "the page's `format`".to_owned(),
            media_type if media_type.is_empty() => "its name".to_owned(),
            media_type => format!("its content type ({}) or name", printable(&media_type)),
        };
        let (format, bytes) = Self::load(page.format, page.format_of(headers, url), needs, label, payload)?;
        Ok(Self { payload: payload.clone(), bytes, format, label, stated })
    }

    /// A file in a zip, of which the response's headers say nothing.
    pub fn of_member(page: &Page, needs: Needs, name: &str, payload: &Payload) -> io::Result<Self> {
        let (format, bytes) = Self::load(None, PageFormat::of_name(name), needs, page.encoding, payload)?;
        Ok(Self { payload: payload.clone(), bytes, format, label: page.encoding, stated: "its name".to_owned() })
    }

    fn load(
        declared: Option<PageFormat>,
        stated: Option<PageFormat>,
        needs: Needs,
        label: Option<&'static Encoding>,
        payload: &Payload,
    ) -> io::Result<(Option<PageFormat>, Bytes)> {
        let start = payload.start(GLANCE)?;
        let markup = format::markup(&encoding::decode(&start, label).text);
        let format = match (stated.or_else(|| needs.format(&start)), markup) {
            // Servers give feeds and XHTML each other's content types.
            (Some(PageFormat::Html | PageFormat::Xml), Some(markup)) if declared.is_none() => Some(markup),
            (format, _) => format,
        };
        let bytes = match format {
            _ if markup == Some(PageFormat::Html) && format.is_some_and(PageFormat::streams) => {
                payload.start(MOST_TEXT)?
            }
            Some(PageFormat::Csv | PageFormat::Jsonl) if needs.whole_text => payload.start(MOST_TEXT)?,
            Some(PageFormat::Csv | PageFormat::Jsonl) => start,
            // An address that ends in `.pdf` may still answer with a wall.
            Some(PageFormat::Xlsx | PageFormat::Zip | PageFormat::Binary) if markup.is_none() => Bytes::new(),
            _ => payload.whole()?,
        };
        Ok((format, bytes))
    }
}

enum Tree {
    None,
    Html(Document),
    Xml(Document),
    /// Why it cannot be read.
    Refused(String),
}

pub struct Body<'a> {
    pub page: &'a Page,
    url: &'a Url,
    loaded: &'a Loaded,
    decoded: Decoded<'a>,
    /// Nothing where the text was never a candidate.
    json: Option<serde_json::Result<Json>>,
    tree: Tree,
    base: OnceCell<Option<Url>>,
    jsonld: OnceCell<Vec<Json>>,
    pub assigned: js::Known,
    pub trailer: OnceCell<Result<Option<Trailer>, String>>,
}

impl<'a> Body<'a> {
    pub fn parse(page: &'a Page, url: &'a Url, loaded: &'a Loaded) -> Self {
        let (bytes, format) = (&*loaded.bytes, loaded.format);
        let mut decoded = encoding::decode(bytes, loaded.label.or_else(|| encoding::of_xml_declaration(bytes)));
        // As in a browser, a `<meta>` outranks the declaration that an XHTML template left above it.
        decoded.is_certain = loaded.label.is_some() || Encoding::for_bom(bytes).is_some();
        let start = decoded.text.trim_start();
        let is_file = matches!(format, Some(PageFormat::Csv | PageFormat::Jsonl | PageFormat::Binary));
        let json = (format == Some(PageFormat::Json) || (!is_file && start.starts_with(['{', '['])))
            .then(|| serde_json::from_str(start));
        let tree = match format {
            Some(PageFormat::Html) => parse_html(bytes, &mut decoded),
            _ if format::markup(start) == Some(PageFormat::Html) => parse_html(bytes, &mut decoded),
            Some(PageFormat::Xml) if start.is_empty() => Tree::Refused("the body is empty, not XML".to_owned()),
            Some(PageFormat::Xml) => Document::parse_xml(&decoded.text)
                .map_or_else(|why| Tree::Refused(format!("the body is not well-formed XML: {why}")), Tree::Xml),
            _ if !is_file && start.starts_with('<') => parse_html(bytes, &mut decoded),
            _ => Tree::None,
        };
        Self {
            page,
            url,
            loaded,
            decoded,
            json,
            tree,
            base: OnceCell::new(),
            jsonld: OnceCell::new(),
            assigned: js::Known::default(),
            trailer: OnceCell::new(),
        }
    }

    pub fn format(&self) -> Option<PageFormat> {
        self.loaded.format
    }

    pub fn payload(&self) -> &Payload {
        &self.loaded.payload
    }

    /// The encoding that the source or the header declares. A byte order mark outranks it.
    pub fn label(&self) -> Option<&'static Encoding> {
        self.loaded.label
    }

    /// The encoding that its text was read in.
    pub fn encoding(&self) -> &'static Encoding {
        self.decoded.encoding
    }

    /// What should be a file, as the short message that may have come in its place.
    pub fn as_notice(&self) -> Option<Loaded> {
        let is_file = !matches!(self.format()?, PageFormat::Html | PageFormat::Xml | PageFormat::Json);
        let payload = Some(self.payload()).filter(|payload| is_file && payload.size() <= MOST_NOTICE)?.clone();
        Some(Loaded { bytes: payload.whole().ok()?, payload, format: None, label: self.label(), stated: String::new() })
    }

    /// Whether it is read a record at a time.
    pub fn has_records(&self) -> bool {
        matches!(self.format(), Some(PageFormat::Csv | PageFormat::Jsonl | PageFormat::Xlsx)) && self.html().is_none()
    }

    pub fn is_zip(&self) -> bool {
        self.format() == Some(PageFormat::Zip) && self.html().is_none()
    }

    pub fn text(&self) -> &str {
        &self.decoded.text
    }

    pub fn html(&self) -> Option<&Document> {
        if let Tree::Html(document) = &self.tree { Some(document) } else { None }
    }

    /// Its tree, of HTML or XML.
    pub fn document(&self) -> Option<&Document> {
        if let Tree::Html(document) | Tree::Xml(document) = &self.tree { Some(document) } else { None }
    }

    pub fn json(&self) -> Option<&Json> {
        self.json.as_ref()?.as_ref().ok()
    }

    /// The JSON-LD blocks of an HTML page. A JSON page is one itself.
    pub fn jsonld(&self) -> &[Json] {
        match (self.json(), self.html()) {
            (Some(json), _) => std::slice::from_ref(json),
            (_, html) => self.jsonld.get_or_init(|| html.map(|html| jsonld::blocks(html.root())).unwrap_or_default()),
        }
    }

    /// Whether there is more text than a `regex` is given.
    pub fn is_cut_short(&self) -> bool {
        self.loaded.bytes.len() >= MOST_TEXT && (self.loaded.bytes.len() as u64) < self.payload().size()
    }

    pub fn is_blank(&self) -> bool {
        self.loaded.bytes.len() as u64 == self.payload().size() && self.text().trim_start().is_empty()
    }

    /// Why selectors with these needs cannot read this body, if they cannot.
    pub fn misfit(&self, needs: Needs) -> Option<String> {
        use PageFormat::{Binary, Csv, Html, Json, Jsonl, Xlsx, Xml, Zip};
        let (declared, stated) = (self.page.format, &self.loaded.stated);
        let is_json = self.json().is_some();
        let wants_json = needs.json || declared == Some(Json);
        let undecodable = || format!("the body is not valid {}; set `encoding`", self.decoded.encoding.name());
        Some(match self.format() {
            Some(format @ (Csv | Jsonl | Xlsx | Xml | Zip | Binary)) if self.html().is_some() => {
                format!("the body is HTML, and should be {format} by {stated}")
            }
            Some(Binary) if needs.text => format!("the response is binary by {stated}, so only `meta` can read it"),
            Some(Html) if wants_json && is_json => {
                format!(r#"the body is JSON, but is HTML by {stated}; set format = "json""#)
            }
            Some(Html) if wants_json => "the selectors need JSON, and the body is HTML".to_owned(),
            Some(Html) if needs.fields => format!(
                r#"`field` needs records, and the body is HTML by {stated}; set rows = {{ table = "CSS" }}, or `format`"#
            ),
            Some(format @ (Json | Xml)) if needs.fields => {
                format!("`field` needs CSV, JSON Lines or a sheet, and the body is {format} by {stated}")
            }
            Some(format @ (Csv | Xlsx | Xml)) if needs.json => {
                format!("the selectors need JSON, and the body is {format} by {stated}")
            }
            Some(format @ (Csv | Jsonl | Xlsx)) if needs.html => {
                format!("`css` and `xpath` need HTML or XML, and the body is {format} by {stated}")
            }
            Some(Xml) if self.decoded.is_damaged => undecodable(),
            Some(Json) if (wants_json || is_json) && self.decoded.is_damaged => undecodable(),
            Some(Json) if wants_json && !is_json => match &self.json {
                _ if self.is_blank() => "the body is empty, not JSON".to_owned(),
                Some(Err(why)) if why.line() > 1 && why.to_string().starts_with("trailing characters") => {
                    format!(r#"the body is not JSON: {why}; for a value on each line, set format = "jsonl""#)
                }
                Some(Err(why)) if why.to_string().starts_with("recursion limit") => {
                    "the JSON nests more than 127 deep".to_owned()
                }
                Some(Err(why)) if self.html().is_none() => format!("the body is not JSON: {why}"),
                _ => "the body is HTML, not JSON".to_owned(),
            },
            _ if needs.html && is_json && declared != Some(Html) => {
                "`css` and `attr` need HTML, and the body is JSON; select with `json`".to_owned()
            }
            Some(Json) if needs.html => {
                format!(r#"`css` and `attr` need HTML, and the body is JSON by {stated}; set format = "html""#)
            }
            Some(Xml) if !needs.html => return None,
            _ => return if let Tree::Refused(why) = &self.tree { Some(why.clone()) } else { None },
        })
    }

    /// Resolves a reference as a browser would: against `<base href>`, with the query in the page's encoding.
    pub fn resolve(&self, reference: &str) -> Result<Url, url::ParseError> {
        let stated = || match &self.tree {
            Tree::Html(document) => document.base_href(),
            Tree::Xml(document) => document.root().attr("xml:base"),
            _ => None,
        };
        let base = self.base.get_or_init(|| self.url.join(stated()?).ok().filter(|base| !base.cannot_be_a_base()));
        let options = Url::options().base_url(Some(base.as_ref().unwrap_or(self.url)));
        let encoding = self.decoded.encoding;
        if encoding == UTF_8 || self.html().is_none() {
            return options.parse(reference);
        }
        options.encoding_override(Some(&|query| encode(encoding, query))).parse(reference)
    }
}

pub fn unread(why: io::Error) -> String {
    format!("the body could not be read back: {why}")
}

fn encode<'a>(encoding: &'static Encoding, text: &'a str) -> Cow<'a, [u8]> {
    encoding.encode(text).0
}

fn parse_html<'a>(bytes: &'a [u8], decoded: &mut Decoded<'a>) -> Tree {
    let parsed = match Document::parse(&decoded.text, (!decoded.is_certain).then_some(decoded.encoding)) {
        Err(Stop::Declares(encoding)) => {
            *decoded = encoding::decode(bytes, Some(encoding));
            Document::parse(&decoded.text, None)
        }
        parsed => parsed,
    };
    parsed.map_or_else(|stop| Tree::Refused(stop.to_string()), Tree::Html)
}
