//! What a selector's step gives, and what the next one looks in.

use std::borrow::Cow;

use creel_shared::project::{Literal, LiteralKind};
use serde_json::Value as Json;

use crate::html::Element;
use crate::jsonld;
use crate::records::Fields;
use crate::text::Text;
use crate::types::{Refusal, json};

#[derive(Debug, Clone)]
pub enum Item<'a> {
    Page,
    Element(Element<'a>),
    /// Also a number or truth that another format has typed.
    Json(Cow<'a, Json>),
    /// JSON-LD, whose strings are still written as for HTML.
    Linked(Cow<'a, Json>),
    Text(Text<'a>),
    /// A date or time that its format has typed, in ISO 8601, so that no `format` applies to it.
    Time(String),
    /// A record of a file, or a row of an HTML table.
    Fields(Fields<'a>),
}

/// A text that was found, and that a later step could not take.
#[derive(Debug, Clone)]
pub struct Unreadable {
    pub text: String,
    pub refusal: Refusal,
}

pub type Match<'a> = Result<Item<'a>, Unreadable>;

impl<'a> Item<'a> {
    /// TOML's own numbers mean the same whatever the site's conventions.
    pub fn of_literal(literal: &'a Literal) -> Self {
        let typed = Some(&literal.text).filter(|_| literal.kind != LiteralKind::Text);
        match typed.and_then(|text| text.parse().ok()) {
            Some(value) => Self::Json(Cow::Owned(value)),
            None => Self::Text(Text::new(literal.text.as_str())),
        }
    }

    pub fn text(&self) -> Cow<'_, Text<'_>> {
        Cow::Owned(match self {
            Self::Text(text) => return Cow::Borrowed(text),
            Self::Time(time) => Text::new(time.as_str()),
            Self::Json(value) => Text::new(json::text_of(value)),
            Self::Linked(value) => Text::new(json::text_of(&jsonld::as_read(value)).into_owned()),
            _ => self.element().map(Element::text).unwrap_or_default(),
        })
    }

    pub fn element(&self) -> Option<Element<'a>> {
        match self {
            Self::Element(element) => Some(*element),
            Self::Fields(fields) => fields.element(),
            _ => None,
        }
    }

    pub fn json(&self) -> Option<&Json> {
        match self {
            Self::Json(value) | Self::Linked(value) => Some(value),
            _ => None,
        }
    }

    pub fn borrowed(&self) -> Item<'_> {
        match self {
            Self::Json(value) => Item::Json(Cow::Borrowed(value)),
            Self::Linked(value) => Item::Linked(Cow::Borrowed(value)),
            Self::Text(text) => Item::Text(text.borrowed()),
            other => other.clone(),
        }
    }

    /// As a value: text, JSON or a time. `verbatim` keeps whitespace and entities, which in JSON are data.
    pub fn settled(self, verbatim: bool) -> Self {
        match self {
            Self::Linked(value) if verbatim => Self::Json(value),
            Self::Linked(value) => Self::Json(Cow::Owned(jsonld::as_read(&value))),
            Self::Json(_) | Self::Text(_) | Self::Time(_) => self,
            _ if verbatim => Self::Text(self.element().map(Element::verbatim_text).unwrap_or_default()),
            _ => Self::Text(self.element().map(Element::text).unwrap_or_default()),
        }
    }

    /// As a value that outlives its page.
    pub fn into_owned(self) -> Item<'static> {
        match self {
            Self::Json(value) => Item::Json(Cow::Owned(value.into_owned())),
            Self::Text(text) => Item::Text(text.into_owned()),
            Self::Time(time) => Item::Time(time),
            other => other.settled(false).into_owned(),
        }
    }

    pub fn is_null(&self) -> bool {
        self.json().is_some_and(Json::is_null)
    }

    /// An API says "no" with null or false, where a page leaves an element out.
    pub fn is_something(&self) -> bool {
        !matches!(self.json(), Some(Json::Null | Json::Bool(false)))
    }

    /// `null_if` is in order.
    pub fn is_absent(&self, null_if: &[String]) -> bool {
        match self.json() {
            Some(Json::Null) => true,
            Some(Json::Array(_) | Json::Object(_)) => false,
            Some(Json::Bool(_) | Json::Number(_)) if null_if.is_empty() => false,
            _ => {
                let text = self.text();
                text.trimmed().is_empty() || null_if.binary_search_by(|null| null.as_str().cmp(text.trimmed())).is_ok()
            }
        }
    }
}
