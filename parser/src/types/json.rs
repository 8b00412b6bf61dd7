//! JSON that `jsonb` can hold, with every digit kept.
//!
//! Recursion here is safe: serde_json refuses to parse a document more than 128 deep.

use std::borrow::Cow;

use creel_shared::reading::Reason;
use creel_shared::value::Value;
use serde_json::Value as Json;

use super::{Refusal, number};

pub fn parse(text: &str) -> Result<Json, Refusal> {
    serde_json::from_str(text).map_err(|why| Refusal::of(text, Reason::BadJson, &format!("is not JSON: {why}")))
}

pub fn storable(mut json: Json) -> Result<Value, Refusal> {
    check_numbers(&json)?;
    drop_nul(&mut json);
    Ok(Value::Json(Box::new(json)))
}

/// A string's own text; any other value as JSON.
pub fn text_of(json: &Json) -> Cow<'_, str> {
    if let Json::String(text) = json {
        return Cow::Borrowed(text);
    }
    let text = json.to_string();
    if !text.contains("\\u0000") {
        return Cow::Owned(text);
    }
    let mut json = json.clone();
    drop_nul(&mut json);
    Cow::Owned(json.to_string())
}

fn check_numbers(json: &Json) -> Result<(), Refusal> {
    match json {
        Json::Number(number) => number::check_size(number.as_str())
            .map_err(|flaw| Refusal { reason: Reason::BadJson, ..flaw.refusal(number.as_str()) }),
        Json::Array(items) => items.iter().try_for_each(check_numbers),
        Json::Object(members) => members.values().try_for_each(check_numbers),
        Json::Null | Json::Bool(_) | Json::String(_) => Ok(()),
    }
}

fn drop_nul(json: &mut Json) {
    match json {
        Json::String(text) if text.contains('\0') => text.retain(|c| c != '\0'),
        Json::Array(items) => items.iter_mut().for_each(drop_nul),
        Json::Object(members) => {
            if members.keys().any(|key| key.contains('\0')) {
                *members = std::mem::take(members).into_iter().map(|(key, v)| (key.replace('\0', ""), v)).collect();
            }
            members.values_mut().for_each(drop_nul);
        }
        _ => {}
    }
}
