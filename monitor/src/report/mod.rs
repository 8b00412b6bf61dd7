//! The report: one HTML page that has no script and asks for nothing else.
//!
//! All its markup is written with `html!`, which escapes whatever is put into it. The style sheet is the only text
//! that goes in as it is. Each list has a bound, so the page does not grow with the warehouse.

mod attention;
mod chart;
mod days;
mod fills;
mod layering;
mod lineage;
mod outcomes;
mod rejects;
mod rows;
mod runs;
mod source;
mod verdicts;
mod words;

use creel_derived::{DerivedError, Layers, Standing};
use creel_loader::Warehouse;
use creel_shared::project::Source;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::days::Days;
use self::lineage::{Caption, Lineage};
use self::source::Parts;
use self::words::{Tone, amount};
use crate::status::{Health, ago};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
/// Of more sources than this, only the first few that are in trouble start unfolded.
const UNFOLDED: usize = 3;

/// Makes a whole command of its arguments.
pub type Commands<'a> = &'a dyn Fn(&str) -> String;

pub struct Report<'a> {
    /// The project's name.
    pub name: &'a str,
    pub health: &'a Health,
    pub sources: &'a [&'a Source],
    pub layers: &'a Layers,
    /// How many to show, with today.
    pub days: u16,
    pub commands: Commands<'a>,
}

impl Report<'_> {
    /// There is no warehouse where creel has made nothing yet.
    pub async fn html(&self, mut warehouse: Option<&mut Warehouse>) -> Result<String, DerivedError> {
        let mut cards = Vec::new();
        for (place, health) in self.health.sources.iter().enumerate() {
            let source =
                self.sources.iter().find(|source| source.name == health.name && health.runs.last_run.is_some());
            let is_open = self.sources.len() <= UNFOLDED || (place < UNFOLDED && !health.troubles.is_empty());
            cards.push(match source.zip(warehouse.as_mut()) {
                Some((source, warehouse)) => {
                    let days = Days::ending(self.health.at, &source.timezone, self.days);
                    Parts::of(&mut warehouse.db, source, days).await?.card(health, is_open, self.commands)
                }
                None => source::blank_card(health),
            });
        }
        let standings = match warehouse {
            Some(warehouse) => Standing::all(warehouse).await?,
            None => Vec::new(),
        };
        let lineage = Lineage::of(self.layers, &standings, |schema, name| self.caption(schema, name));
        Ok(self.page(&cards, &lineage).into_string())
    }

    fn page(&self, cards: &[Markup], lineage: &Lineage) -> Markup {
        let (health, name) = (self.health, words::text(self.name));
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta http-equiv="x-dns-prefetch-control" content="off";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (name) ": " (attention::headline(health)) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    header {
                        h1 { (name) }
                        p.note {
                            (health.at.strftime("%A %-d %B %Y, %H:%M UTC").to_string())
                            " · " (amount(health.sources.len() as u64, "source"))
                            @if !health.derived.is_empty() {
                                " · " (amount(health.derived.len() as u64, "derived table"))
                            }
                        }
                    }
                    main {
                        (attention::html(health, self.commands))
                        @for card in cards { (card) }
                        (lineage.html())
                    }
                    footer { "Written by creel " (env!("CARGO_PKG_VERSION")) ". It does not update itself." }
                }
            }
        }
    }

    /// What the lineage says of a table.
    fn caption(&self, schema: &str, name: &str) -> Caption {
        let derived = self.health.derived.iter().find(|table| schema == Layers::HOME && table.name == name);
        let source = self.health.sources.iter().find(|source| source.name == schema);
        let table = source.and_then(|source| source.tables.iter().find(|table| table.name == name));
        let (troubles, fact) = match (derived, source.zip(table)) {
            (Some(table), _) => {
                (&table.troubles, table.refreshed_at.map(|time| format!("refreshed {}", ago(time, self.health.at))))
            }
            (None, Some((source, table))) => (&source.troubles, table.rows.map(|rows| amount(rows, "row"))),
            (None, None) => return Caption { tone: Tone::Quiet, words: "not from a source".to_owned() },
        };
        let (tone, trouble) = attention::worst(troubles).unzip();
        // A source's trouble may be with another of its tables.
        let trouble = trouble.map(|kind| if derived.is_some() { kind } else { format!("source: {kind}") });
        Caption {
            tone: tone.unwrap_or(Tone::Good), words: Vec::from_iter(trouble.into_iter().chain(fact)).join(" · ")
        }
    }
}
