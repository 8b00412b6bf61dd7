//! Words for messages. Text from outside passes through here before a terminal sees it.

use std::borrow::Cow;
use std::error::Error;

/// How much of a scraped value a message shows.
pub(crate) const EXCERPT_CHARS: usize = 80;
/// Ends an excerpt that was cut. The scrubber looks before it for the start of a secret.
pub(crate) const CUT: char = '…';

/// Writes control and direction-changing characters as escapes, so that the text cannot steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if steers(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    Cow::Owned(safe)
}

/// The start of a value, printable and in quotes.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("\"{}{CUT}\"", printable(&text[..end])),
        None => format!("\"{}\"", printable(text)),
    }
}

/// "1 page", "2 pages".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Points from a name that does not exist to the one that was probably meant, else to all that do.
pub fn suggestion<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let valid: Vec<&str> = valid.into_iter().collect();
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&wrong, &name.to_lowercase());
    match valid.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => "there are none".to_owned(),
        Some(nearest) if likeness(nearest) >= 0.5 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("choose from {}", valid.join(", ")),
    }
}

/// The innermost cause of an error, which names what happened without each library's wrapping.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// An error's text without the `(os error 2)` that Rust adds to the system's own words.
pub fn without_error_number(cause: &str) -> &str {
    cause.split_once(" (os error").map_or(cause, |(words, _)| words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_become_visible_text() {
        assert_eq!(printable("a\x1b[2J\u{202e}b\n日本"), "a\\u{1b}[2J\\u{202e}b\\n日本");
    }

    #[test]
    fn a_near_name_is_suggested_and_a_far_one_gets_the_list() {
        assert_eq!(suggestion("folow", ["next", "follow"]), "did you mean `follow`?");
        assert_eq!(suggestion("xyzzy", ["next", "follow"]), "choose from next, follow");
    }
}
