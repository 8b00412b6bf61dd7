//! A page's title and main headings, cut down to what they state: "Oops! 404 – Page not found | Shop" states
//! "page not found" and the status 404. A headline matches a list only as a whole, so "Page not found errors" is none.

use creel_shared::text::excerpt;

use super::survey::{Line, Role};
use super::words::{self, Names};
use super::zone::Zone;

const MAX_HEADINGS: usize = 3;
const MAX_BYTES: usize = 300;

pub struct Headline {
    written: String,
    pub folded: String,
    pub is_title: bool,
    /// A site's name often stands before or after the words, behind a bar or a dash.
    pub parts: Vec<Part>,
}

pub struct Part {
    /// Empty where there is nothing but apology and status.
    pub statement: String,
    pub status: Option<u16>,
}

impl Headline {
    /// A lesser heading speaks for the page only if all before it are bare, as "Not found" does below "404".
    pub fn of_page(lines: &[Line]) -> Vec<Self> {
        let mut headlines = Vec::from_iter(lines.iter().find(|line| line.role == Role::Title).map(Self::new));
        let is_shown = |line: &&Line| match line.role {
            Role::Heading(1) => matches!(line.zone, Zone::Content | Zone::Chrome) && !line.is_link,
            Role::Heading(_) => line.zone == Zone::Content && !line.is_link,
            _ => false,
        };
        let headings = || lines.iter().filter(is_shown).take(MAX_HEADINGS);
        let is_main = |line: &Line| line.role == Role::Heading(1) && line.zone == Zone::Content;
        let states = |headline: &Self| headline.parts.iter().any(|part| !part.statement.is_empty());
        let mut is_headed = headings().any(|line| is_main(line) && states(&Self::new(line)));
        for line in headings() {
            if line.role == Role::Heading(1) || !is_headed {
                let headline = Self::new(line);
                is_headed |= line.zone == Zone::Content && states(&headline);
                headlines.push(headline);
            }
        }
        headlines
    }

    pub fn new(line: &Line) -> Self {
        let is_title = line.role == Role::Title;
        let written = line.written.split_whitespace().collect::<Vec<_>>().join(" ");
        let parts = written.split(['|', '｜', '–', '—', '·', '•', '»', '‹', '_']).flat_map(|part| part.split(" - "));
        let parts = parts.flat_map(|part| part.split(" / ")).flat_map(|part| part.split("::"));
        let parts = parts.flat_map(|part| part.split(" ・ "));
        let parts = if written.len() > MAX_BYTES { Vec::new() } else { parts.filter_map(Part::new).collect() };
        Self { parts, folded: line.folded.clone(), is_title, written }
    }

    pub fn states(&self, names: &Names) -> bool {
        self.parts.iter().any(|part| names.has(&part.statement))
    }

    /// Whether it states one before a colon, as the name of a book or a story may too.
    pub fn opens_with(&self, names: &Names) -> bool {
        self.written.split_once([':', '：']).is_some_and(|(opening, _)| names.has(&words::fold(opening)))
    }

    pub fn announces_an_article(&self) -> bool {
        words::notice::ARTICLE.find(&self.folded).is_some()
    }

    pub fn shown(&self) -> String {
        excerpt(&self.written).to_string()
    }
}

impl Part {
    pub fn is_vague(&self) -> bool {
        self.statement.is_empty() || words::notice::VAGUE_HEADLINES.has(&self.statement)
    }

    fn new(written: &str) -> Option<Self> {
        let folded = words::fold(written);
        let (mut rest, mut status) = (folded.as_str(), None);
        while let Some((word, others)) = without_an_edge(rest) {
            status = status.or(word.parse().ok());
            rest = others.trim();
        }
        (!folded.is_empty()).then(|| Self { statement: rest.to_owned(), status })
    }
}

/// The first or last word if it is a status or an apology, and the others.
fn without_an_edge(text: &str) -> Option<(&str, &str)> {
    let is_status = |word: &str| word.len() == 3 && word.parse().is_ok_and(|status: u16| (400..600).contains(&status));
    let is_filler = |(word, _): &(&str, &str)| is_status(word) || words::notice::FILLER.has(word);
    let first = text.split_once(' ').unwrap_or((text, ""));
    let last = text.rsplit_once(' ').map(|(others, word)| (word, others));
    // Chinese and Japanese put no space after a number.
    let unspaced = text.split_at_checked(3).filter(|(_, others)| others.starts_with(|c: char| !c.is_ascii()));
    [Some(first), last, unspaced.filter(|(word, _)| is_status(word))].into_iter().flatten().find(is_filler)
}
