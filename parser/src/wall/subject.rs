//! Signs that a sparse page is about something of its own, so that a wall's words in it are not about the page.

use super::headline::Headline;
use super::survey::{Line, Role, Survey, mentions};
use super::words::{self, challenge, login, notice};
use super::zone::Zone;
use crate::html::{Element, Step};

const CAPTION_BYTES: usize = 160;
const FACT_BYTES: usize = 50;

impl Survey<'_> {
    /// Whether it stands in its site, under a heading that no wall would have, and neither apologises to the visitor
    /// nor accuses them. Then it is a pool that is "down for maintenance", and a road that has "unusual traffic".
    pub fn has_own_subject(&self) -> bool {
        let of_walls = [
            &notice::FAILURES,
            &notice::LIMITS,
            &challenge::DEMANDS,
            &challenge::REFUSALS,
            &challenge::SUSPICIONS,
            &login::TOPIC,
        ];
        let is_own = |line: &Line| {
            let parts = Headline::new(line).parts;
            line.role == Role::Heading(1)
                && !login::names_a_login(&line.folded)
                && of_walls.iter().all(|phrases| line.says(phrases).is_none())
                && parts.iter().all(|part| part.status.is_none() && !part.is_vague())
        };
        self.is_in_a_site()
            && self.statements().next().is_some_and(is_own)
            && self.says(&notice::APOLOGIES).or_else(|| self.says(&challenge::VISITOR)).is_none()
    }

    /// Whether it offers something at a price, which no wall does, whatever the thing is called.
    pub fn sells(&self) -> bool {
        let is_price = |element: Element| {
            mentions(element, &["class", "itemprop"], &["price"])
                && element
                    .walk()
                    .take(8)
                    .any(|step| matches!(step, Step::Text(text) if text.contains(char::is_numeric)))
        };
        self.content().any(|line| words::has_price(&line.written))
            || self.elements.iter().any(|&(element, zone)| zone == Zone::Content && is_price(element))
    }

    /// Whether it writes about walls or errors, so that their words are its subject.
    pub fn is_an_article(&self) -> bool {
        let is_headed_so = self.headlines.iter().any(Headline::announces_an_article);
        let is_marked = self.named(&["article"]).any(|(_, zone)| zone == Zone::Content) && self.size.prose > 150;
        let is_year = |word: &str| word.parse().is_ok_and(|year: u16| (1990..2100).contains(&year));
        let is_dated = self.facts().iter().any(|line| line.folded.split(' ').any(is_year));
        let is_sample = |(code, zone): (Element, Zone)| {
            zone == Zone::Content && code.parent().is_some_and(|parent| parent.name() == "pre")
        };
        let is_a_manual = self.is_in_a_site() && self.named(&["code"]).any(is_sample);
        is_headed_so || is_marked || is_dated || is_a_manual || self.says(&notice::EXPLANATION).is_some()
    }

    /// Whether it gives the particulars of something, as the page of a film named "Access Denied" does.
    pub fn describes_a_thing(&self) -> bool {
        self.facts().len() >= 2
    }

    /// Short lines with figures. Where a page has a server's diagnostics, its other figures are of that sort too.
    fn facts(&self) -> Vec<&Line> {
        if self.statements().any(|line| words::has_diagnostics(&line.written)) {
            return Vec::new();
        }
        let is_fact = |line: &&Line| {
            let is_trim = line.written.contains('©') || line.folded.contains("copyright");
            let is_sentence = line.written.trim_end().ends_with(['.', '!', '?', '。']);
            line.role == Role::Prose
                && line.folded.len() <= FACT_BYTES
                && line.has_figures()
                && !is_trim
                && !is_sentence
        };
        self.statements().filter(is_fact).collect()
    }

    /// Whether it is a search or a listing, which may be empty and may echo any query in its title.
    pub fn lists_results(&self) -> bool {
        let title = self.lines.iter().filter(|line| line.role == Role::Title);
        let mut captions = title.chain(self.statements()).filter(|line| line.folded.len() <= CAPTION_BYTES);
        captions.any(|line| notice::RESULTS.find(&line.folded).is_some())
    }
}
