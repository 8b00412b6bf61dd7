//! `mask_key`: the secret behind `mask = "hash"`, without which a short value could be found by trying them all.

use super::problem::{Place, Problem};
use super::template::{Part, Template};
use super::toml_file::Node;
use crate::secret::{Secret, SecretName};

#[derive(Debug)]
pub struct MaskKey {
    written: Written,
    place: Place,
}

#[derive(Debug)]
enum Written {
    Named(SecretName),
    InTheFile(Secret),
}

impl MaskKey {
    /// It is not among the source's `secrets`, since no request may be given it.
    pub(super) fn read(node: &Node) -> Option<Self> {
        let text = node.text()?.trim();
        let inner = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let written = match inner.and_then(SecretName::parse) {
            Some(name) => Written::Named(name),
            None => match Template::read(node)?.parts() {
                [Part::Text(key)] if !key.trim().is_empty() => Written::InTheFile(Secret::new(key.trim())),
                _ => return node.fail(r#"give one secret, such as "${env:MASK_KEY}""#),
            },
        };
        Some(Self { written, place: node.place() })
    }

    pub fn reveal(&self) -> Result<Secret, Problem> {
        match &self.written {
            Written::Named(name) => name.read().map_err(|why| self.place.problem(why)),
            Written::InTheFile(key) => Ok(key.clone()),
        }
    }
}
