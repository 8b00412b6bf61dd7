//! Where the text of a CSS selector, an XPath or a JSONPath can be cut.

/// A longer selector is explained only this far.
pub const MOST_CUTS: usize = 32;

/// Each character that is not quoted, escaped or within brackets. An outermost opening bracket is among them.
pub fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    text.char_indices().filter(move |(_, c)| {
        let is_outermost = depth == 0 && quote.is_none() && !is_escaped;
        match (*c, quote) {
            _ if is_escaped => is_escaped = false,
            ('\\', _) => is_escaped = true,
            (c, Some(open)) => quote = (c != open).then_some(open),
            ('"' | '\'', None) => quote = Some(*c),
            ('(' | '[', None) => depth += 1,
            (')' | ']', None) => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outermost
    })
}

/// The places at which `begins` says, of a character and the one before it, that a new piece does; then the end.
pub fn cuts(text: &str, begins: impl Fn(char, char) -> bool) -> Vec<usize> {
    let is_cut = |(at, c): &(usize, char)| text[..*at].chars().next_back().is_some_and(|before| begins(before, *c));
    outermost(text).filter(is_cut).map(|(at, _)| at).take(MOST_CUTS).chain([text.len()]).collect()
}

/// The first piece that ends a prefix with no match, between what is before it and what follows.
pub fn first_failing<'t>(text: &'t str, cuts: &[usize], fails: impl Fn(&str) -> bool) -> Option<[&'t str; 3]> {
    let place = cuts.iter().position(|end| fails(&text[..*end]))?;
    let (start, end) = (place.checked_sub(1).map_or(0, |before| cuts[before]), cuts[place]);
    Some([&text[..start], &text[start..end], &text[end..]])
}

/// What stands in the first quotes.
pub fn quoted(text: &str) -> Option<&str> {
    let start = text.find(['"', '\''])?;
    text[start + 1..].split(&text[start..=start]).next()
}
