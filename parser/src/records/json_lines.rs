//! JSON Lines. Each line stands alone, so one that is not JSON costs only itself.

use std::borrow::Cow;

use creel_shared::project::FieldName;
use serde_json::Value as Json;

use super::Visit;
use super::lines::{self, Lines};
use crate::body::Body;
use crate::item::{Item, Unreadable};
use crate::types::{Refusal, json};

pub fn each_record(body: &Body, visit: Visit) -> Result<(), String> {
    let (mut lines, mut is_first) = (Lines::open(body)?, true);
    loop {
        let number = lines.number + 1;
        let Some(line) = lines.next()? else { return Ok(()) };
        // RFC 7464 opens each record with a record separator.
        let line = line.trim_matches(|c| lines::is_padding(c) || c == '\x1e');
        if line.is_empty() {
            continue;
        }
        if std::mem::take(&mut is_first) && matches!(line, "[" | "{" | "[{") {
            return Err(r#"the body has JSON that runs over several lines; set format = "json""#.to_owned());
        }
        let unreadable = |Refusal { reason, detail }| Unreadable {
            text: line.replace('\0', ""),
            refusal: Refusal::new(reason, format!("line {number}: {detail}")),
        };
        let found = json::parse(line).map_err(unreadable);
        // Borrowed, so that no selector copies what it finds.
        if visit(found.as_ref().map(|value| Item::Json(Cow::Borrowed(value))).map_err(Clone::clone)).is_break() {
            return Ok(());
        }
    }
}

/// What `field` finds in a JSON record.
pub fn member<'a>(record: &'a Json, name: &FieldName) -> Option<Item<'a>> {
    let members = record.as_object()?;
    let alike = || members.iter().find(|(key, _)| FieldName::fold(key) == name.folded).map(|(_, value)| value);
    members.get(&name.written).or_else(alike).map(|value| Item::Json(Cow::Borrowed(value)))
}
