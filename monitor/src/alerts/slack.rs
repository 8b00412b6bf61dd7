//! A message as Slack takes it. All of it is `plain_text`, in which nothing is a mention, a link or formatting.

use serde_json::{Value, json};

/// Slack refuses a longer section, and has been seen to refuse about 12,000 characters in all.
const SECTION_CHARS: usize = 3000;
const SECTIONS: usize = 3;

pub(super) fn body(text: &str) -> Value {
    let mut sections: Vec<String> = Vec::new();
    for line in text.lines().map(escaped) {
        match sections.last_mut().filter(|section| section.len() + line.len() < SECTION_CHARS) {
            Some(section) => section.extend(["\n", &line]),
            None => sections.push(line),
        }
    }
    if sections.len() > SECTIONS {
        sections.splice(SECTIONS.., ["The rest is in creel.incidents.".to_owned()]);
    }
    let block = |text| json!({ "type": "section", "text": { "type": "plain_text", "text": text, "emoji": false } });
    json!({
        // Beside blocks, this is only what a notification shows.
        "text": sections.first(), "mrkdwn": false, "parse": "none", "link_names": false,
        "unfurl_links": false, "unfurl_media": false,
        "blocks": Vec::from_iter(sections.iter().map(block)),
    })
}

/// It fits a section, and is never cut within an entity. Bytes are counted, since no count of characters is greater.
fn escaped(line: &str) -> String {
    let mut safe = String::new();
    for c in line.chars() {
        if safe.len() + "&amp;…".len() > SECTION_CHARS {
            return safe + "…";
        }
        match c {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            _ => safe.push(c),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_digest_is_cut_and_says_so() {
        let blocks = body(&("a".repeat(400) + "\n").repeat(50))["blocks"].to_string();
        assert!(blocks.len() < 10_000 && blocks.contains("The rest is in"));
    }

    #[test]
    fn a_line_that_swells_when_escaped_is_cut_and_the_next_is_kept() {
        let body = body(&format!("title\n{}\nNext: creel run", "&".repeat(1000)));
        let texts = body["blocks"].as_array().unwrap().iter().map(|block| block["text"]["text"].as_str().unwrap());
        assert_eq!(Vec::from_iter(texts), ["title", &format!("{}…", "&amp;".repeat(599)), "Next: creel run"]);
    }
}
