//! Which edges of the window a source's requests name, and so what part of each table one run sees.

use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::incremental::{Axis, Incremental};
use super::page::Page;
use super::source::Source;
use super::start::Start;
use super::table::{Load, Table};
use super::template::{Part, Template};
use crate::value::Type;
use crate::window::Edge;

/// An edge of the window as a request names it, with its format.
type Named<'a> = (Edge, Option<&'a str>);

fn named(template: &Template) -> impl Iterator<Item = Named<'_>> {
    template.parts().iter().filter_map(|part| match part {
        Part::Window(edge, format) => Some((*edge, format.as_deref())),
        _ => None,
    })
}

/// In a kind's own requests. Files are left out, since they are known by name and hash whatever window finds them.
pub(super) fn named_by(page: &Page) -> impl Iterator<Item = Named<'_>> {
    let urls = page.start.iter().filter_map(|start| match start {
        Start::Windowed { template, .. } => Some(template),
        Start::Fixed(_) => None,
    });
    let (body, query) = (page.body.iter().map(|body| &body.template), page.query.iter().map(|query| &query.text));
    urls.chain(body).chain(query).flat_map(named)
}

/// Whether every edge is written alike for two times that are `apart`, and within one month.
fn is_blind_to(edges: &[Named], apart: SignedDuration) -> bool {
    let write = |format, time: Timestamp| strtime::format(format, &time.to_zoned_datetime(TimeZone::UTC)).ok();
    let alike = |format| write(format, Timestamp::UNIX_EPOCH) == write(format, Timestamp::UNIX_EPOCH + apart);
    !edges.is_empty() && edges.iter().all(|(_, format)| format.is_some_and(alike))
}

impl Source {
    fn pages_behind(&self, table: &Table) -> impl Iterator<Item = &Page> {
        let is_behind = move |kind| kind == table.page || self.leads_to(kind, table.page);
        self.pages.iter().enumerate().filter(move |(kind, _)| is_behind(*kind)).map(|(_, page)| page)
    }

    fn edges_behind(&self, table: &Table) -> Vec<Named<'_>> {
        let in_links = |page| Page::link_urls(page).flat_map(named);
        self.pages_behind(table).flat_map(|page| named_by(page).chain(in_links(page))).collect()
    }

    /// Whether a run sees only its window's part of this table.
    pub fn is_windowed(&self, table: &Table) -> bool {
        self.pages_behind(table).any(Page::names_window)
    }

    /// Whether only a whole step holds whole partitions of this table: they have no date, or a request names no day.
    pub fn is_replaced_by_step(&self, table: &Table) -> bool {
        let names_no_day = || is_blind_to(&self.edges_behind(table), SignedDuration::from_hours(24));
        table.load == Load::Partition && self.is_windowed(table) && (table.partition_day().is_none() || names_no_day())
    }

    /// Whether an equal row from another window is the same fact. It is, if requests reach past their windows, by
    /// rounding an edge or by having no end, and the row says when it was at least as finely as they do.
    pub fn repeats_across_windows(&self, table: &Table) -> bool {
        let edges = self.edges_behind(table);
        let has_step = matches!(self.incremental, Some(Incremental { axis: Axis::Times { step: Some(_), .. }, .. }));
        let (has_end, is_rounded) =
            (edges.iter().any(|(edge, _)| *edge != Edge::Start), edges.iter().any(|(_, format)| format.is_some()));
        // A formatted start that stands alone is the name of a step, such as a day's file.
        let reaches_past = if has_end { is_rounded } else { !(edges.is_empty() || (is_rounded && has_step)) };
        let has = |kind| table.columns.iter().any(|column| column.stored_kind() == kind);
        reaches_past
            && (has(Type::Timestamp) || (has(Type::Date) && is_blind_to(&edges, SignedDuration::from_hours(13))))
    }
}
