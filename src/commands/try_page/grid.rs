//! Rows laid out to fit a terminal. Every cell is made printable before it is measured, and a cut one ends in `…`.

use std::borrow::Cow;

use ::console::{Alignment, Term, measure_text_width, pad_str, truncate_str};
use creel_shared::text::printable;
use creel_shared::value::Value;

/// A narrower column of text shows too little to judge a selector by.
const NARROWEST: usize = 12;
const WIDEST: usize = 100;
/// Where output is not a terminal, and `COLUMNS` does not say.
const UNBOUNDED: usize = 400;
const BAR: &str = " | ";

pub fn screen_width() -> usize {
    let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    stated.or_else(measured).unwrap_or(UNBOUNDED).clamp(2 * NARROWEST, UNBOUNDED)
}

pub fn cell(value: Option<&Value>) -> String {
    match value.map(Value::to_string) {
        None => "NULL".to_owned(),
        Some(text) if text.is_empty() || text == "NULL" => format!("\"{text}\""),
        Some(text) => match text.char_indices().nth(2 * UNBOUNDED) {
            Some((end, _)) => format!("{}…", printable(&text[..end])),
            None => printable(&text).into_owned(),
        },
    }
}

pub fn cut(text: &str, width: usize) -> Cow<'_, str> {
    truncate_str(text, width, "…")
}

pub struct Heading {
    pub name: String,
    pub is_number: bool,
    /// A number or a time, which means nothing once it is cut.
    pub is_whole: bool,
}

pub struct Grid<'a> {
    headings: &'a [Heading],
    widths: Vec<usize>,
}

impl<'a> Grid<'a> {
    /// The widest columns give way first. Nothing, if they cannot stand side by side.
    pub fn fit(headings: &'a [Heading], rows: &[Vec<String>], screen: usize) -> Option<Self> {
        let natural = |(place, heading): (usize, &Heading)| {
            let cells = rows.iter().filter_map(|row| row.get(place)).map(|cell| measure_text_width(cell));
            let (widest, of_name) = (cells.max().unwrap_or(0).min(WIDEST), measure_text_width(&heading.name));
            (widest.max(of_name), if heading.is_whole { widest } else { 0 })
        };
        let natural: Vec<_> = headings.iter().enumerate().map(natural).collect();
        let within = |most: usize| natural.iter().map(move |(wanted, least)| most.min(*wanted).max(*least));
        let room = screen.checked_sub(BAR.len() * headings.len().saturating_sub(1))?;
        let most = (NARROWEST..=WIDEST).rev().find(|most| within(*most).sum::<usize>() <= room)?;
        Some(Self { headings, widths: within(most).collect() })
    }

    pub fn header(&self) -> [String; 2] {
        let names = self.headings.iter().zip(&self.widths).map(|(heading, width)| cut(&heading.name, *width).into());
        let rules = self.widths.iter().map(|width| "-".repeat(*width));
        [self.line(&Vec::from_iter(names)), Vec::from_iter(rules).join("-+-")]
    }

    pub fn line(&self, row: &[String]) -> String {
        let cells = row.iter().zip(self.headings).zip(&self.widths).map(|((cell, heading), width)| {
            let cell = if heading.is_whole { cell.into() } else { cut(cell, *width) };
            let side = if heading.is_number { Alignment::Right } else { Alignment::Left };
            pad_str(&cell, *width, side, None).into_owned()
        });
        Vec::from_iter(cells).join(BAR).trim_end().to_owned()
    }
}

/// One row, with a line for each column.
pub fn upright(headings: &[Heading], row: &[String], screen: usize) -> Vec<String> {
    let width = headings.iter().map(|heading| measure_text_width(&heading.name)).max().unwrap_or(0).min(screen / 2);
    let line = |(heading, cell): (&Heading, &String)| {
        let name = cut(&heading.name, width);
        format!("{}{BAR}{}", pad_str(&name, width, Alignment::Left, None), cut(cell, screen - width - BAR.len()))
    };
    headings.iter().zip(row).map(line).collect()
}
