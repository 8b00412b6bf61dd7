//! Repeated cards: like elements in like parents, weighed by how much of the page's content they are.

use std::collections::BTreeMap;

use creel_shared::value::Type;

use super::card_fields::{self, Card};
use super::hooks;
use super::names::words;
use super::next::Paging;
use super::outline::Outline;
use super::plan::{Plan, step};

/// How many groups are looked into. Each costs a few passes over the page.
const MOST_GROUPS: usize = 8;
/// Text beyond this makes an element no more of a card, so that a few long sections do not outweigh many cards.
const FULL_CARD: usize = 250;
#[rustfmt::skip]
const NEVER_CARDS: &[&str] = &[
    "td", "th", "tbody", "thead", "option", "button", "label", "h1", "h2", "h3", "h4", "b", "i", "font",
];
#[rustfmt::skip]
const THINGS: &[&str] = &[
    "product", "book", "quote", "job", "post", "article", "event", "recipe", "review", "listing", "offer", "story",
    "movie", "film", "course", "team", "country", "property", "result", "entry", "comment",
];

struct Group {
    /// What each member matches.
    own: String,
    members: Vec<usize>,
}

pub fn plans(outline: &Outline, paging: &Paging) -> Vec<Plan> {
    let mut groups = groups(outline);
    groups.sort_by_cached_key(|group| std::cmp::Reverse(weight(outline, group)));
    let mut chosen: Vec<Group> = Vec::new();
    for group in groups.into_iter().take(MOST_GROUPS * 8).map(|group| innermost(outline, group)) {
        if chosen.len() < MOST_GROUPS && chosen.iter().all(|known| known.members != group.members) {
            chosen.push(group);
        }
    }
    let cards = Vec::from_iter(chosen.iter().map(|group| (group, card_fields::of(outline, &group.members))));
    // Rows of a grid and sections of a page repeat too. The cards are the group within them.
    let wraps = |outer: &Group, inner: &Group| {
        let text = |group: &Group| group.members.iter().map(|at| outline.nodes[*at].text).sum::<usize>();
        let is_inside = outer.members.iter().any(|at| outline.within(*at).contains(&inner.members[0]));
        is_inside && inner.members.len() > outer.members.len() && text(inner) * 10 >= text(outer) * 7
    };
    let is_rich = |card: &Card| card.are_whole && card.columns.len() >= 3;
    let rich = Vec::from_iter(cards.iter().filter(|(_, card)| is_rich(card)).map(|(group, _)| *group));
    let plans = cards.into_iter().filter_map(|(group, card)| {
        let is_doubtful = !card.are_whole || rich.iter().any(|inner| wraps(group, inner));
        let plan = plan(outline, group, card, paging)?;
        Some(Plan { rank: if is_doubtful { plan.rank / 2.0 } else { plan.rank }, ..plan })
    });
    plans.collect()
}

fn groups(outline: &Outline) -> Vec<Group> {
    let (mut groups, mut described) = (BTreeMap::<_, Vec<usize>>::new(), BTreeMap::new());
    // What holds the page's one heading is its subject, and no card.
    let headings = Vec::from_iter(outline.named("h1").take(2));
    let holds_heading = |place: usize| matches!(headings[..], [only] if outline.within(place).contains(&only));
    for (place, node) in outline.nodes.iter().enumerate() {
        let (Some(parent), tag) = (node.parent, hooks::tag(node.element)) else { continue };
        let has_headers = tag == "table" && outline.within(place).take(10).any(|at| outline.name(at) == "th");
        if node.text == 0 || node.is_aside || has_headers || holds_heading(place) || NEVER_CARDS.contains(&tag) {
            continue;
        }
        let outer: &String = described.entry(parent).or_insert_with(|| hooks::describe(outline.nodes[parent].element));
        let own = hooks::of(node.element).into_iter().take(3).map(|hook| format!("{tag}{}", hook.css));
        // Elements with no name of their own are alike only in one parent, or in parents that have a name.
        let family = if outer.contains(['.', '[']) { 0 } else { parent };
        for key in own.map(|own| (false, own, outer.clone(), 0)).chain([(true, tag.to_owned(), outer.clone(), family)])
        {
            let members = groups.entry(key).or_default();
            if members.last().is_none_or(|last| outline.nodes[*last].end <= place) {
                members.push(place);
            }
        }
    }
    let groups = groups.into_iter().filter(|(_, members)| members.len() > 1);
    groups.map(|((_, own, ..), members)| Group { own, members }).collect()
}

fn weight(outline: &Outline, group: &Group) -> usize {
    let nodes = group.members.iter().map(|place| &outline.nodes[*place]);
    let weight: usize = nodes.map(|node| node.text.min(FULL_CARD) * node.pieces.min(3)).sum();
    // A group that a class picks out is preferred to the same with a heading or an advert among its members.
    if group.own.contains(['.', '[']) { weight * 5 / 4 } else { weight }
}

/// Goes from a grid's cells to the named cards that they each hold.
fn innermost(outline: &Outline, group: Group) -> Group {
    let only_child = |place: &usize| {
        let mut children = outline.children(*place);
        children
            .next()
            .filter(|child| children.next().is_none() && outline.nodes[*child].text == outline.nodes[*place].text)
    };
    let inner: Option<Vec<usize>> = group.members.iter().map(only_child).collect();
    let Some(members) = inner.filter(|_| !group.own.contains(['.', '['])) else { return group };
    let own = hooks::describe(outline.nodes[members[0]].element);
    let is_shared = members.iter().all(|place| hooks::describe(outline.nodes[*place].element) == own);
    if is_shared && (own.contains(['.', '[']) || own == "article") { Group { own, members } } else { group }
}

fn plan(outline: &Outline, group: &Group, card: Card, paging: &Paging) -> Option<Plan> {
    if card.columns.len() < 2 {
        return None;
    }
    let css = hooks::locate(outline, &group.members, &group.own)?;
    let has = |name: &str| card.columns.iter().any(|column| column.name == name);
    let has_price = card.columns.iter().any(|column| column.hint == Some(Type::Money));
    let share = outline.share(group.members.iter().map(|place| outline.nodes[*place].text).sum()) * card.regularity;
    let signs =
        [has("title"), has("url"), has("image"), has_price, card.columns.len() > 2, group.own.contains(['.', '['])];
    let signs = signs.iter().filter(|sign| **sign).count() as f64;
    let is_main = share >= 0.3 || (share >= 0.1 && paging.is_numbered && signs >= 4.0);
    let mut rank = if is_main { 38.0 } else { 12.0 } + share * 36.0 + signs * 2.0;
    rank += if is_main && paging.is_numbered { 12.0 } else { 0.0 };
    rank *= match (group.members.len(), outline.name(group.members[0])) {
        // Paragraphs with a link in them are prose, and a table's rows are better read by their headers.
        (_, "p") if !group.own.contains('.') => 0.3,
        (2, _) if signs < 4.0 => 0.4,
        (_, "tr") => 0.7,
        (2..=3, _) => 0.85,
        _ => 1.0,
    };
    let named = words(&css);
    let thing = THINGS.iter().find(|thing| named.iter().any(|word| word.trim_end_matches('s') == **thing));
    let table = thing.unwrap_or(if has_price { &"product" } else { &"item" });
    let mut plan = Plan::of_rows(rank, &format!("the repeated cards `{css}`"), table, step("css", &css), card.columns);
    plan.expect.clone_from(&plan.rows);
    Some(if is_main { paging.apply(plan, share >= 0.6 && signs >= 4.0) } else { plan })
}
