//! Finds the header among a table's first rows: by the fields that are wanted, else by the shape of the rows.

use std::collections::BTreeMap;

use super::Wanted;
use super::header::{Header, Labels, MAX_HEIGHT, extent, filled, is_one_cell};

/// How many rows with text are looked through.
pub const MOST_SEARCHED: usize = 100;

/// A row that has text.
pub struct Line {
    /// Counted from 1, as an editor or a spreadsheet shows it.
    pub number: usize,
    pub labels: Labels,
}

#[derive(Default)]
pub struct Found {
    pub header: Header,
    /// How many of the lines are the header or stand above it.
    pub above: usize,
    /// How many wanted fields it has.
    pub matches: usize,
    /// It has some wanted field, and every required one.
    pub fits: bool,
}

impl Found {
    pub fn new(header: Header, above: usize, wanted: &Wanted) -> Self {
        let matches = wanted.matches(&header);
        Self { fits: matches > 0 && wanted.missing(&header).is_empty(), header, above, matches }
    }

    pub fn rank(&self) -> (bool, usize) {
        (self.fits, self.matches)
    }

    /// One name alone may be a title, or the label of a note.
    fn is_certain(&self) -> bool {
        self.fits && self.matches > 1
    }
}

/// `is_first`: `skip_rows` has said that the header begins at the first line.
pub fn find(lines: &[Line], wanted: &Wanted, is_first: bool) -> Found {
    if wanted.is_by_number() {
        return Found::default();
    }
    let best = by_name(lines, wanted, is_first);
    match by_shape(lines, is_first) {
        Some(bottom) if best.matches == 0 => ending_at(lines, bottom, wanted),
        _ => best,
    }
}

/// Has no matches if no line has a wanted name.
pub fn by_name(lines: &[Line], wanted: &Wanted, is_first: bool) -> Found {
    let mut best = Found::default();
    for bottom in bottoms(lines, is_first).filter(|_| !wanted.is_empty()) {
        let found = ending_at(lines, bottom, wanted);
        let is_wider = found.fits && !best.is_certain() && found.header.extent.end > best.header.extent.end;
        if found.rank() > best.rank() || is_wider {
            best = found;
        }
        let may_go_on = lines.get(bottom + 1).is_some_and(|below| splits(&lines[bottom].labels, &below.labels));
        if best.is_certain() && !may_go_on {
            break;
        }
    }
    best
}

/// The place of the first line that is as wide as the usual one, and mostly filled.
pub fn by_shape(lines: &[Line], is_first: bool) -> Option<usize> {
    let mut cells = BTreeMap::new();
    for count in lines.iter().map(|line| filled(&line.labels)) {
        *cells.entry(count).or_insert(0) += count;
    }
    let (usual, _) = cells.into_iter().max_by_key(|(_, cells)| *cells)?;
    let is_header = |place: &usize| {
        let (labels, below) = (&lines[*place].labels, lines.get(place + 1));
        let (count, extent) = (filled(labels), extent(labels));
        let is_filled = 2 * count > usual || (extent.start > 0 && count + 1 >= usual);
        extent.end >= usual && is_filled && !below.is_some_and(|below| splits(labels, &below.labels))
    };
    bottoms(lines, is_first).find(is_header).or_else(|| bottoms(lines, is_first).next())
}

pub fn ending_at(lines: &[Line], bottom: usize, wanted: &Wanted) -> Found {
    let rows: Vec<&Labels> = lines[top(lines, bottom)..=bottom].iter().map(|line| &line.labels).collect();
    Found::new(Header::of(&rows), bottom + 1, wanted)
}

/// The lines at which a header could end.
fn bottoms(lines: &[Line], is_first: bool) -> impl Iterator<Item = usize> {
    let ends = |place: &usize| !lines.get(place + 1).is_some_and(|below| hangs(&lines[*place].labels, &below.labels));
    (0..lines.len()).filter(ends).filter(move |bottom| !is_first || top(lines, *bottom) == 0)
}

/// A header takes in the rows right above it whose cells span its own, less a title.
fn top(lines: &[Line], bottom: usize) -> usize {
    let joins = |[upper, lower]: [&Line; 2]| {
        let is_title = filled(&upper.labels) == 1 && extent(&upper.labels).start <= extent(&lower.labels).start;
        let is_group = !is_title && splits(&upper.labels, &lower.labels);
        upper.number + 1 == lower.number && (is_group || hangs(&upper.labels, &lower.labels))
    };
    let uppers = (0..bottom).rev().take(MAX_HEIGHT - 1);
    uppers.take_while(|upper| joins([&lines[*upper], &lines[upper + 1]])).last().unwrap_or(bottom)
}

/// Whether a row names each value of the one below, less its heading, with no cell that ties the two together.
pub fn stands_apart(Line { labels: upper, .. }: &Line, Line { labels: lower, .. }: &Line) -> bool {
    let is_named = |(column, label): (usize, &Option<_>)| label.is_none() || matches!(upper.get(column), Some(Some(_)));
    let is_title = filled(upper) == 1 && extent(upper).len() > 1;
    !is_title && lower.iter().enumerate().skip(1).all(is_named) && !splits(upper, lower) && !hangs(upper, lower)
}

/// Whether a header goes on in the row below. One tall cell among many does not say so: it may be a note at the side.
fn hangs(upper: &Labels, lower: &Labels) -> bool {
    let shared = upper.iter().zip(lower).filter(|(upper, lower)| is_one_cell(upper, lower));
    let tall = filled(&shared.map(|(cell, _)| cell.clone()).collect());
    tall > 0 && (2 * tall >= filled(upper) || splits(upper, lower))
}

/// Whether one cell stands over two.
fn splits(upper: &Labels, lower: &Labels) -> bool {
    let are_two = |pair: &[_]| pair.iter().all(Option::is_some) && !is_one_cell(&pair[0], &pair[1]);
    upper.windows(2).zip(lower.windows(2)).any(|(upper, lower)| is_one_cell(&upper[0], &upper[1]) && are_two(lower))
}
