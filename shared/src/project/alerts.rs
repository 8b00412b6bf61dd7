//! `[[alerts]]` in creel.toml: who is told of an incident, and how.

use std::time::Duration;

use super::alerts_text::{LateText, LateUrl, Protocol};
use super::toml_file::{Node, Section};
use super::{Severity, headers, quantity};

const ESCALATE_AFTER: Duration = Duration::from_secs(15 * 60);
const KEYS: [&str; 9] = ["kind", "url", "name", "severities", "escalation", "escalate_after", "headers", "from", "to"];

#[derive(Debug, Clone)]
pub struct Channel {
    /// Unique in the project. It stands for the channel in every log and table.
    pub name: String,
    pub url: LateUrl,
    pub medium: Medium,
    pub audience: Audience,
}

#[derive(Debug, Clone)]
pub enum Medium {
    Webhook { headers: Vec<(String, LateText)> },
    Slack,
    Email { from: LateText, to: Vec<LateText> },
}

#[derive(Debug, Clone)]
pub enum Audience {
    Of(Vec<Severity>),
    /// Only a P1 that nobody has acknowledged for so long.
    Escalation(Duration),
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Webhook,
    Slack,
    Email,
}

pub(super) fn read(node: &Node) -> Option<Vec<Channel>> {
    let items = node.items().or_else(|| node.fail("write each channel under [[alerts]], with two brackets"))?;
    let mut channels: Vec<Channel> = Vec::new();
    for item in &items {
        channels.extend(channel(item, &channels));
    }
    Some(channels)
}

fn channel(node: &Node, earlier: &[Channel]) -> Option<Channel> {
    let section = node.section(&[&KEYS[..], &["heartbeat"]].concat())?;
    section.forbid(&["heartbeat"], "this belongs at the top of the file, above the first [[alerts]]");
    let kind: Kind = section.require("kind", "choose from webhook, slack, email")?.choice()?;
    let protocol = if kind == Kind::Email { Protocol::Smtp } else { Protocol::Http };
    let url = section.require("url", r#"give the address, or a secret such as "${env:ALERT_URL}""#);
    let url = url.and_then(|node| LateUrl::read(node, protocol));
    let (medium, audience) = (medium(&section, kind), audience(&section));
    let is_free = |name: &String| earlier.iter().all(|channel| channel.name != *name);
    let name = match section.node("name") {
        None => [kind.to_string()].into_iter().chain((2..).map(|number| format!("{kind} {number}"))).find(is_free),
        Some(node) => match node.text()?.trim().to_owned() {
            name if name.is_empty() || name.contains(char::is_control) => node.fail("a name is one line of text"),
            name if !is_free(&name) => node.fail("another channel has this name"),
            name => Some(name),
        },
    };
    Some(Channel { name: name?, url: url?, medium: medium?, audience: audience? })
}

fn medium(section: &Section, kind: Kind) -> Option<Medium> {
    if kind != Kind::Webhook {
        section.forbid(&["headers"], r#"this is only for kind = "webhook""#);
    }
    if kind != Kind::Email {
        section.forbid(&["from", "to"], r#"this is only for kind = "email""#);
    }
    Some(match kind {
        Kind::Slack => Medium::Slack,
        Kind::Webhook => {
            let given = section.get("headers", Node::entries).unwrap_or_default();
            let header = |(name, node): &(&str, Node)| Some((headers::name(node, name)?, LateText::read(node)?));
            Medium::Webhook { headers: given.iter().filter_map(header).collect() }
        }
        Kind::Email => {
            let from = section.require("from", r#"give the sender, such as "creel@example.com""#);
            section.require("to", r#"give the readers, such as ["data@example.com"]"#);
            let to = section.each("to", LateText::read);
            Medium::Email { from: LateText::read(from?)?, to }
        }
    })
}

fn audience(section: &Section) -> Option<Audience> {
    let severities = section.each("severities", |node| node.written(r#""P1", "P2" or "P3""#, |text| text.parse().ok()));
    let after = section.get("escalate_after", quantity::duration_or_zero);
    if !section.get("escalation", Node::boolean).unwrap_or(after.is_some()) {
        section.forbid(&["escalate_after"], "this has no effect with escalation = false");
        let all = vec![Severity::P1, Severity::P2, Severity::P3];
        return Some(Audience::Of(if severities.is_empty() { all } else { severities }));
    }
    if severities.iter().any(|severity| *severity != Severity::P1) {
        section.forbid(&["severities"], "only a P1 escalates; give other severities a channel of their own");
    }
    Some(Audience::Escalation(after.unwrap_or(ESCALATE_AFTER)))
}
