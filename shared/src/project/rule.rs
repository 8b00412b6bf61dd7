//! `on`: rules that set a response's verdict. Each has a condition, so none takes every response by mistake.

use serde::Serialize;

use super::selector::Selector;
use super::toml_file::Node;

#[derive(Debug, Serialize)]
pub struct Rule {
    /// With none, any.
    pub statuses: Vec<u16>,
    pub when: Option<Selector>,
    pub verdict: Ruling,
}

/// The verdicts that a rule can give.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Ruling {
    Ok,
    Blocked,
    Unexpected,
    Gone,
    Failed,
}

impl Rule {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let rule = node.section(&["status", "when", "verdict"])?;
        let (mut statuses, when) = (rule.each("status", status), rule.get("when", Selector::read));
        statuses.sort_unstable();
        let verdict = rule.require("verdict", "choose ok, blocked, unexpected, gone or failed").and_then(Node::choice);
        if rule.node("status").or(rule.node("when")).is_none() {
            return rule.lacks("this rule would take every response; give it `status`, `when` or both");
        }
        Some(Self { statuses, when, verdict: verdict? })
    }

    pub fn covers(&self, status: u16) -> bool {
        self.statuses.is_empty() || self.statuses.contains(&status)
    }
}

fn status(node: &Node) -> Option<u16> {
    match node.integer(200..=999)? {
        301..=303 | 307 | 308 => node.fail(
            r#"redirects are followed; judge where one ends, as with when = { meta = "url", regex = "/removed" }"#,
        ),
        status => Some(status),
    }
}
