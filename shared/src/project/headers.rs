//! `[fetch.headers]`: what is added to each request. No message here quotes a value.

use http::{HeaderName, HeaderValue};

use super::template::{Part, Template};
use super::toml_file::Node;

/// A wrong one of these would break the connection, or decide the body's length.
const MANAGED: [&str; 4] = ["content-length", "transfer-encoding", "connection", "upgrade"];

#[derive(Debug, Clone)]
pub struct Header {
    /// In lower case.
    pub name: String,
    pub value: Template,
}

impl Header {
    /// Whether it goes only where credentials may.
    pub fn is_credential(&self) -> bool {
        self.value.has_secrets() || matches!(&*self.name, "authorization" | "proxy-authorization" | "cookie")
    }
}

pub(super) fn read(node: &Node) -> Option<Vec<Header>> {
    let mut headers: Vec<Header> = Vec::new();
    for (key, node) in node.entries()? {
        let (Some(name), Some(value)) = (name(&node, key), value(&node)) else { continue };
        if headers.iter().any(|header| header.name == name) {
            node.report("this header is given twice; letter case does not tell headers apart");
        }
        headers.push(Header { name, value });
    }
    Some(headers)
}

pub(super) fn value(node: &Node) -> Option<Template> {
    let value = Template::read(node)?;
    if value.parts().iter().any(|part| matches!(part, Part::Text(text) if HeaderValue::from_str(text).is_err())) {
        return node.fail("a header's value is one line of text");
    }
    Some(value)
}

pub(super) fn name(node: &Node, text: &str) -> Option<String> {
    match HeaderName::from_bytes(text.as_bytes()) {
        Ok(name) if MANAGED.contains(&name.as_str()) => node.fail("creel sets this header itself"),
        Ok(name) => Some(name.as_str().to_owned()),
        Err(_) => node.fail("a header's name has only letters, digits and marks such as `-`, with no space or colon"),
    }
}
