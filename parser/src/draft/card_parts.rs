//! The parts that many cards of a group have, less labels and buttons, each with a selector that finds it in a card.

use std::collections::{HashMap, HashSet};

use creel_shared::project::CssSelector;

use super::hooks;
use super::names::{has_word, words};
use super::outline::Outline;

const MOST_ELEMENTS: usize = 300;
const MOST_SELECTORS: usize = 40;
/// These are data even where every card has the same.
pub const FACTS: &[&str] =
    &["price", "availability", "stock", "author", "date", "time", "category", "location", "brand", "company"];

/// A selector with its first match in each card.
pub struct Part {
    pub css: String,
    pub name: String,
    pub places: Vec<Option<usize>>,
    pub texts: Vec<Option<String>>,
    pub is_list: bool,
}

pub struct Cards<'a> {
    pub outline: &'a Outline<'a>,
    pub members: &'a [usize],
}

pub fn varies<T: PartialEq>(values: &[Option<T>]) -> bool {
    let mut values = values.iter().flatten();
    values.next().is_some_and(|first| values.any(|value| value != first))
}

impl Part {
    pub fn first(&self) -> usize {
        self.places.iter().flatten().copied().next().unwrap_or_default()
    }

    pub fn is_price(&self) -> bool {
        has_word(&self.name, &["price"])
    }

    pub fn filled(&self) -> usize {
        self.places.iter().flatten().count()
    }
}

impl Cards<'_> {
    pub fn attrs(&self, part: &Part, name: &str) -> Vec<Option<&str>> {
        let attr = |place: &Option<usize>| self.outline.nodes[(*place)?].element.attr(name);
        part.places.iter().map(|place| attr(place).filter(|value| !value.trim().is_empty())).collect()
    }

    /// An empty selector is the card itself.
    pub fn part(&self, css: &str, name: &str) -> Part {
        let (outline, selector) = (self.outline, CssSelector::parse(css));
        let find = |card: &usize| {
            selector.as_ref().map_or(vec![*card], |it| hooks::matches_within(outline, *card, MOST_ELEMENTS, it))
        };
        let found: Vec<Vec<usize>> = self.members.iter().map(find).collect();
        // Short things of one kind, side by side or each in an item of a list.
        let holder = |place: usize| outline.ancestors(place).find(|at| outline.name(*at) != "li");
        let is_kind = |place: usize| {
            matches!(outline.name(place), "a" | "li") || !hooks::of(outline.nodes[place].element).is_empty()
        };
        let is_run = |all: &Vec<usize>| {
            all.len() > 1
                && all.iter().all(|at| outline.nodes[*at].text < 60 && is_kind(*at) && holder(*at) == holder(all[0]))
        };
        let places: Vec<_> = found.iter().map(|all| all.first().copied()).collect();
        let texts = places.iter().map(|place| place.map(|place| outline.text(place))).collect();
        let is_list = found.iter().any(is_run) && !has_word(name, &["price", "title"]);
        Part { css: css.to_owned(), name: name.to_owned(), places, texts, is_list }
    }

    /// A selector for an element within its card, and a name for its value.
    fn hold(&self, card: usize, place: usize) -> (String, String) {
        let outline = self.outline;
        let mut path: Vec<String> = Vec::new();
        for at in std::iter::once(place).chain(outline.ancestors(place)).take_while(|at| *at != card).take(4) {
            let (node, tag) = (&outline.nodes[at], hooks::tag(outline.nodes[at].element));
            let is_heading = matches!(tag, "h1" | "h2" | "h3" | "h4" | "h5" | "h6");
            let landmark = (is_heading || matches!(tag, "time" | "address" | "blockquote"))
                .then(|| (tag.to_owned(), tag.to_owned()));
            if let Some((css, name)) =
                hooks::of(node.element).into_iter().next().map(|hook| (hook.css, hook.name)).or(landmark)
            {
                path.insert(0, css);
                return (path.join(" > "), name);
            }
            let is_numbered = node.nth > 1 && !matches!(tag, "a" | "li");
            path.insert(0, if is_numbered { format!("{tag}:nth-of-type({})", node.nth) } else { tag.to_owned() });
        }
        let is_from_card = outline.ancestors(place).nth(path.len() - 1) == Some(card);
        let is_anchored = is_from_card && !matches!(outline.name(place), "a" | "img");
        (format!("{}{}", if is_anchored { ":scope > " } else { "" }, path.join(" > ")), outline.name(place).to_owned())
    }

    /// The parts for those elements that `is_wanted` and enough cards have, in the order first seen.
    pub fn gather(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Part> {
        let (mut order, mut counts) = (Vec::new(), HashMap::<String, usize>::new());
        for card in self.members {
            let places = self.outline.within(*card).skip(1).take(MOST_ELEMENTS).filter(|place| is_wanted(*place));
            let mut seen = HashSet::new();
            for (css, name) in places.map(|place| self.hold(*card, place)).filter(|(css, _)| seen.insert(css.clone())) {
                order.extend((!counts.contains_key(&css)).then(|| (css.clone(), name)));
                *counts.entry(css).or_default() += 1;
            }
        }
        order.retain(|(css, _)| counts[css] > 1 && counts[css] * 4 >= self.members.len());
        order.iter().take(MOST_SELECTORS).map(|(css, name)| self.part(css, name)).collect()
    }

    pub fn parts(&self) -> Vec<Part> {
        let outline = self.outline;
        let is_price =
            |place: usize| outline.nodes[place].element.attr("class").is_some_and(|it| has_word(it, &["price"]));
        let is_value = |place: usize| {
            let node = &outline.nodes[place];
            let is_whole_price =
                || node.text < 30 && is_price(place) && !outline.within(place).skip(1).take(20).any(is_price);
            let is_wrapped =
                node.pieces == 1 && node.end == place + 2 && hooks::of(outline.nodes[place + 1].element).is_empty();
            let is_control = |at: usize| matches!(outline.name(at), "button" | "option" | "label" | "svg");
            let is_heading = matches!(outline.name(place), "h1" | "h2" | "h3" | "h4" | "h5" | "h6");
            (node.own_text > 0 || (node.text > 0 && (is_heading || is_wrapped || is_whole_price())))
                && !is_control(place)
                && !node.parent.is_some_and(is_control)
        };
        let all = self.gather(is_value);
        let contains = |outer: &Part, inner: &Part| {
            let pairs = outer.places.iter().zip(&inner.places).filter_map(|(outer, inner)| outer.zip(*inner));
            let mut inside = pairs.map(|(outer, inner)| outer != inner && outline.within(outer).contains(&inner));
            inside.next().is_some_and(|first| first && inside.all(|is_inside| is_inside))
        };
        // "by" and "Tags:" only introduce what they hold.
        let is_label = |part: &Part| {
            let own = part.places.iter().map(|at| Some(outline.nodes[(*at)?].element.own_text().trimmed().to_owned()));
            let own: Vec<_> = own.map(|text| text.map(|text| words(&text))).collect();
            let holds = |inner: &Part| contains(part, inner) && varies(&inner.texts);
            let is_worded = own.iter().flatten().any(|words| !words.is_empty());
            !varies(&own) && all.iter().any(|inner| holds(inner) && (is_worded || inner.is_list)) && !part.is_price()
        };
        let is_data = |part: &Part| match part.is_price() {
            true => part.texts.iter().flatten().any(|text| text.contains(char::is_numeric)) || varies(&part.texts),
            false => varies(&part.texts) || has_word(&part.name, FACTS),
        };
        let keeps: Vec<bool> = all.iter().map(|part| is_data(part) && !is_label(part)).collect();
        let mut kept: Vec<Part> = Vec::new();
        for part in all.into_iter().zip(keeps).filter_map(|(part, keeps)| keeps.then_some(part)) {
            let is_known =
                |known: &Part| known.texts == part.texts || (contains(known, &part) && !has_word(&part.name, FACTS));
            if !kept.iter().any(is_known) {
                kept.push(part);
            }
        }
        kept
    }
}
