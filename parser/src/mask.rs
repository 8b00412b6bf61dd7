//! Masks. They apply before a row leaves the parser, so nothing downstream can show what it never had.

use creel_shared::project::Mask;
use creel_shared::secret::Secret;
use creel_shared::value::{Type, Value};

pub const REDACTED: &str = "[redacted]";
const SHOWN: usize = 4;

/// Hashes are stored and joined on, so the way that they are made can never change.
#[derive(Clone, Default)]
pub struct Masker(Option<[u8; 32]>);

impl Masker {
    /// With no key, what should be hashed is redacted.
    pub fn new(key: Option<&Secret>) -> Self {
        Self(key.map(|key| blake3::derive_key("creel mask_key 1", key.expose().as_bytes())))
    }

    /// Tells two keys apart, and gives neither away.
    pub fn fingerprint(&self) -> String {
        self.0.map(|key| blake3::hash(&key).to_string()).unwrap_or_default()
    }

    pub fn text(&self, mask: Mask, text: &str) -> String {
        match (mask, &self.0) {
            (Mask::Hash, Some(key)) => blake3::keyed_hash(key, text.as_bytes()).to_string(),
            (Mask::Hash | Mask::Redact, _) => REDACTED.to_owned(),
            // The stars do not tell the length, and a value of four characters or fewer is not shown whole.
            (Mask::Last4, _) => {
                let start = text.char_indices().rev().nth(SHOWN - 1).map(|(start, _)| start).filter(|start| *start > 0);
                format!("****{}", &text[start.unwrap_or(text.len())..])
            }
        }
    }

    pub fn value(&self, mask: Mask, value: &Value) -> Value {
        match value {
            Value::List(_, values) => Value::List(Type::Text, values.iter().map(|v| self.value(mask, v)).collect()),
            _ if mask == Mask::Hash => Value::Text(self.text(mask, &value.canonical())),
            _ => Value::Text(self.text(mask, &value.to_string())),
        }
    }
}

impl std::fmt::Debug for Masker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Masker(…)")
    }
}
