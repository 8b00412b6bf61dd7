//! What a source's requests came to, day by day. Each verdict has its own scale, so that one wall among many shows.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use maud::{Markup, html};
use serde::Deserialize;

use super::chart::{Bar, ends, strip};
use super::days::Days;
use super::words::{self, Tone, link, number};

const VERDICTS: [(&str, Tone); 6] = [
    ("ok", Tone::Good),
    ("blocked", Tone::Bad),
    ("failed", Tone::Bad),
    ("unexpected", Tone::Warn),
    ("gone", Tone::Quiet),
    ("disallowed", Tone::Quiet),
];

/// In order of their days.
pub struct Verdicts(Vec<Count>);

#[derive(Deserialize)]
struct Count {
    day: usize,
    verdict: String,
    pages: u64,
    /// The run, URL and reason of one that is not `ok`.
    example: Option<[String; 3]>,
}

impl Verdicts {
    pub async fn of(db: &mut Db, source: &str, days: &Days) -> Result<Self> {
        let (source, start) = (literal(source), days.start());
        let query = format!(
            "SELECT {} AS day, verdict, count(*) AS pages,
                 max(ARRAY[run_id, url, coalesce(reason, '')] COLLATE \"C\") FILTER (WHERE verdict <> 'ok') AS example
             FROM creel.fetches WHERE source = {source} AND fetched_at >= {start} AND run_id >= (
                 SELECT min(id) FROM creel.runs
                 WHERE source = {source} AND coalesce(finished_at, 'infinity') >= {start})
             GROUP BY 1, 2 ORDER BY 1",
            days.place_of("fetched_at"),
        );
        Ok(Self(db.records(&query).await?))
    }

    pub fn html(&self, days: &Days) -> Markup {
        let examples = VERDICTS.iter().filter_map(|(verdict, _)| {
            Some((verdict, self.0.iter().rfind(|count| count.verdict == *verdict)?.example.as_ref()?))
        });
        html! {
            section.verdicts {
                h3 { "Verdicts" small { "pages a day, each line to its own scale" } }
                @if self.0.is_empty() { p.note { "No page was fetched in these days." } } @else {
                    div.strips {
                        @for (verdict, tone) in VERDICTS { (self.line(verdict, tone, days)) }
                        (ends(&words::day(days.first())))
                    }
                    @for (verdict, [_, url, reason]) in examples {
                        p.sample { b { (verdict) } ": " (words::text(reason)) " " (link(url)) }
                    }
                }
            }
        }
    }

    fn line(&self, verdict: &str, tone: Tone, days: &Days) -> Markup {
        let counts = Vec::from_iter(self.0.iter().filter(|count| count.verdict == verdict));
        let Some(most) = counts.iter().map(|count| count.pages).max() else { return html! {} };
        let bars = Vec::from_iter(days.dates().enumerate().map(|(place, date)| {
            counts.iter().find(|count| count.day == place).map_or_else(Bar::default, |count| Bar {
                value: count.pages as f64,
                tone: (tone != Tone::Good).then_some(tone),
                tip: format!("{}: {} {verdict}", words::day(date), number(count.pages)),
                ..Bar::default()
            })
        }));
        html! {
            div { (tone.badge(verdict)) }
            (strip(&format!("Pages a day that were {verdict}"), &bars, most as f64))
            b { (number(counts.iter().map(|count| count.pages).sum())) }
        }
    }
}
