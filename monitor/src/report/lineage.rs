//! Which tables each derived table reads, as a graph that runs from left to right.

use std::collections::BTreeMap;
use std::fmt::Write;

use creel_derived::{Layers, Standing};
use maud::{Markup, html};

use super::layering::{Layering, Stop};
use super::words::{self, Tone, more};

const MOST_DERIVED: usize = 100;
const MOST_INPUTS: usize = 60;
const NAME_CHARS: usize = 36;
/// In pixels. A name is in a fixed-width font, which is what lets a box fit it unmeasured.
const LETTER: usize = 8;
const BOX_HEIGHT: usize = 42;
const LANE_HEIGHT: usize = 4;
const SPACE: usize = 12;
const GUTTER: usize = 52;

/// What to say of a table.
pub struct Caption {
    pub tone: Tone,
    pub words: String,
}

struct Node {
    name: String,
    is_derived: bool,
    caption: Caption,
}

/// Each node comes after its inputs.
pub struct Lineage {
    nodes: Vec<Node>,
    inputs: Vec<Vec<usize>>,
    left_out: usize,
}

#[derive(Clone, Copy)]
struct Place {
    left: usize,
    width: usize,
    middle: usize,
}

impl Lineage {
    /// `caption` is given each table's schema and name.
    pub fn of(layers: &Layers, standings: &[Standing], caption: impl Fn(&str, &str) -> Caption) -> Self {
        let mut reads = BTreeMap::new();
        for definition in layers.all().iter().take(MOST_DERIVED) {
            // Postgres has seen through views, but only the text tells of a table that was never built.
            let standing = standings.iter().filter(|standing| standing.name == definition.name);
            let seen = standing.flat_map(|standing| &standing.inputs).map(|input| (&*input.schema, &*input.name));
            let mut inputs = Vec::from_iter(definition.reads.iter().map(|name| (Layers::HOME, &**name)).chain(seen));
            inputs.retain(|(schema, name)| !(*schema == "creel" && name.starts_with('_')));
            inputs.sort_unstable();
            inputs.dedup();
            reads.insert((Layers::HOME, &*definition.name), inputs);
        }
        let mut lineage = Self { nodes: Vec::new(), inputs: Vec::new(), left_out: layers.all().len() - reads.len() };
        let mut places = BTreeMap::new();
        let mut path = Vec::from_iter(reads.keys().rev().map(|table| (*table, false)));
        while let Some((table, is_ready)) = path.pop() {
            let inputs = reads.get(&table).map_or(&[][..], Vec::as_slice);
            if is_ready {
                let (schema, name) = table;
                places.insert(table, Some(lineage.nodes.len()));
                let (is_derived, caption) = (reads.contains_key(&table), caption(schema, name));
                lineage.nodes.push(Node { name: format!("{schema}.{name}"), is_derived, caption });
                lineage.inputs.push(inputs.iter().filter_map(|input| *places.get(input)?).collect());
            } else if let std::collections::btree_map::Entry::Vacant(unmet) = places.entry(table) {
                unmet.insert(None);
                path.push((table, true));
                path.extend(inputs.iter().take(MOST_INPUTS).rev().map(|input| (*input, false)));
                lineage.left_out += inputs.len().saturating_sub(MOST_INPUTS);
            }
        }
        lineage
    }

    pub fn html(&self) -> Markup {
        if self.nodes.is_empty() {
            return html! {};
        }
        let layering = Layering::of(&self.inputs);
        let (places, width, height) = self.place(&layering);
        let (mut curves, mut heads) = (String::new(), String::new());
        for (from, to, is_lane) in
            layering.lines.iter().filter_map(|(from, to)| Some((places.get(from)?, places.get(to)?, to.is_lane)))
        {
            let (start, bend, end) = (from.left + from.width, to.left - GUTTER / 2, to.left - 6);
            let stop = if is_lane { to.left + to.width } else { end };
            let _ =
                write!(curves, "M{start} {a}C{bend} {a} {bend} {b} {end} {b}H{stop}", a = from.middle, b = to.middle);
            if !is_lane {
                let _ = write!(heads, "M{} {}l-7 -4v8z", to.left, to.middle);
            }
        }
        html! {
            section.card #lineage {
                h2 { "Lineage" }
                div.graph tabindex="0" { svg role="img" aria-label="Lineage" width=(width) height=(height) {
                    path.curves d=(curves) {}
                    path.heads d=(heads) {}
                    @for (stop, place) in places.iter().filter(|(stop, _)| !stop.is_lane) {
                        (self.node(stop.node, *place))
                    }
                } }
                (more(self.left_out as u64, "table"))
            }
        }
    }

    /// Each stop is as level with its inputs as its column allows. Gives the width and height of the whole too.
    fn place(&self, Layering { columns, lines }: &Layering) -> (BTreeMap<Stop, Place>, usize, usize) {
        let (mut places, mut left, mut height) = (BTreeMap::<Stop, Place>::new(), 1, 0);
        for column in columns {
            let nodes = column.iter().filter(|stop| !stop.is_lane).filter_map(|stop| self.nodes.get(stop.node));
            let width = nodes.map(Node::width).max().unwrap_or(0);
            let mut top = 0;
            for stop in column {
                let half = (SPACE + if stop.is_lane { LANE_HEIGHT } else { BOX_HEIGHT }) / 2;
                let inputs = lines.iter().filter(|(_, to)| to == stop).filter_map(|(from, _)| places.get(from));
                let (sum, count) = inputs.fold((0, 0), |(sum, count), input| (sum + input.middle, count + 1));
                let middle = usize::max(sum / count.max(1), top + half);
                places.insert(*stop, Place { left, width, middle });
                top = middle + half;
            }
            (left, height) = (left + width + GUTTER, height.max(top));
        }
        (places, left.saturating_sub(GUTTER) + 1, height)
    }

    fn node(&self, node: usize, Place { left, width, middle }: Place) -> Markup {
        let Some((Node { name, is_derived, caption }, inputs)) = self.nodes.get(node).zip(self.inputs.get(node)) else {
            return html! {};
        };
        let inputs = Vec::from_iter(inputs.iter().filter_map(|input| Some(&*self.nodes.get(*input)?.name)));
        html! {
            g.(caption.tone.class()).derived[*is_derived] {
                title { (words::text(name)) @if !inputs.is_empty() { " reads " (words::text(&inputs.join(", "))) } }
                rect x=(left) y=(middle - BOX_HEIGHT / 2) width=(width) height=(BOX_HEIGHT) rx="7" {}
                text.name x=(left + 10) y=(middle - 3) { (words::cut(name, NAME_CHARS)) }
                text x=(left + 10) y=(middle + 13) { tspan { (caption.tone.sign()) } " " (caption.words) }
            }
        }
    }
}

impl Node {
    fn width(&self) -> usize {
        let name =
            words::cut(&self.name, NAME_CHARS).chars().map(|c| if c < '\u{1100}' { LETTER } else { 2 * LETTER }).sum();
        20 + usize::max(name, 16 + self.caption.words.len() * 6)
    }
}
