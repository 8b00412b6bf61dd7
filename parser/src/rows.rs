//! Goes through the rows that `rows` finds, one at a time, so that a file's records need never be held together.

use std::ops::ControlFlow::{self, Break, Continue};

use creel_shared::project::{Find, Level, Rows, Selector};

use crate::item::{Item, Match, Unreadable};
use crate::records::{self, Wanted};
use crate::select::{Scope, Selection};

pub type Row<'r> = Result<&'r Scope<'r>, Unreadable>;
pub type Visit<'v> = &'v mut dyn FnMut(Row) -> ControlFlow<()>;

/// The rows to go through, and what is then asked of each.
pub struct Survey<'a> {
    pub rows: &'a Rows,
    /// Each with whether a row must have it.
    pub selectors: Vec<(&'a Selector, bool)>,
    /// With no `rows`, whether a file gives a row for each record even if no selector looks at one.
    pub is_table: bool,
    /// The source masks a column, so no message may quote a record.
    pub is_private: bool,
    /// See [`Wanted::takes_short`].
    pub takes_short: bool,
}

impl Survey<'_> {
    /// Gives how many outermost rows there are, which is what an API's offset counts.
    /// Fails where the page as a whole cannot be read so. Some rows may have been visited by then.
    pub fn each_row(&self, selection: &Selection, visit: Visit) -> Result<usize, String> {
        let goes_by_record = match self.rows.0.first() {
            None => self.is_table || self.selectors.iter().any(|(selector, _)| reads_a_record(selector)),
            Some(Level::Each(selector)) => reads_a_record(selector),
            Some(Level::Table(_)) => false,
        };
        let mut walk = Walk { survey: self, selection, visit, outermost: 0, failure: None };
        if goes_by_record && selection.body.has_records() {
            records::each_record(selection.body, &self.wanted(None), &mut |record| walk.enter(record, None, 0))?;
        } else {
            let _ = walk.within(&selection.page, 0);
        }
        walk.failure.map_or(Ok(walk.outermost), Err)
    }

    /// The fields that are asked of one level's rows, or with none, of a file's records.
    fn wanted(&self, level: Option<usize>) -> Wanted<'_> {
        let mut wanted = Wanted { is_private: self.is_private, takes_short: self.takes_short, ..Wanted::default() };
        let next = match self.rows.0.get(level.map_or(0, |level| level + 1)) {
            Some(Level::Each(next)) => Some((&**next, true, true)),
            _ => None,
        };
        let asked = self.selectors.iter().map(|(selector, is_required)| (*selector, *is_required, false));
        for (selector, is_required, is_next) in asked.chain(next) {
            let is_here = |leaf: &Selector| leaf.needs_fields() && (is_next || self.rows.level_of(leaf) == level);
            let names = selector.leaves().filter(|leaf| is_here(leaf)).flat_map(|leaf| match &leaf.find {
                Find::Field(names) => names.as_slice(),
                _ => &[],
            });
            if is_required && selector.leaves().all(is_here) {
                wanted.required.push(names.collect());
            } else {
                wanted.optional.extend(names);
            }
        }
        wanted
    }
}

fn reads_a_record(selector: &Selector) -> bool {
    selector.leaves().any(|leaf| leaf.needs_fields() || leaf.needs_json())
}

struct Walk<'w, 'a> {
    survey: &'w Survey<'w>,
    selection: &'w Selection<'a>,
    visit: Visit<'w>,
    outermost: usize,
    failure: Option<String>,
}

impl Walk<'_, '_> {
    fn enter(&mut self, found: Match, outer: Option<&Scope>, level: usize) -> ControlFlow<()> {
        self.outermost += usize::from(outer.is_none_or(|outer| matches!(outer.item, Item::Page)));
        match found {
            Ok(item) => self.within(&Scope::new(item, outer), level),
            Err(unreadable) => (self.visit)(Err(unreadable)),
        }
    }

    fn within(&mut self, scope: &Scope, level: usize) -> ControlFlow<()> {
        let (survey, selection) = (self.survey, self.selection);
        match survey.rows.0.get(level) {
            None => (self.visit)(Ok(scope)),
            Some(Level::Each(selector)) => {
                selection.rows(scope, selector).into_iter().try_for_each(|row| self.enter(row, Some(scope), level + 1))
            }
            Some(Level::Table(fallbacks)) => {
                let mut found = fallbacks.iter().map(|css| selection.css(&scope.item, css).collect::<Vec<_>>());
                let Some(tables) = found.find(|tables| !tables.is_empty()) else { return Continue(()) };
                let mut flow = Continue(());
                let read = records::each_table_row(&tables, &survey.wanted(Some(level)), &mut |row| {
                    flow = self.enter(row, Some(scope), level + 1);
                    flow
                });
                read.map_or_else(
                    |why| {
                        self.failure = Some(why);
                        Break(())
                    },
                    |()| flow,
                )
            }
        }
    }
}

impl Selection<'_> {
    /// Whether a selector matches the page, or any record of a file.
    pub fn finds(&self, selector: &Selector) -> bool {
        let mut is_found = false;
        self.each_place(selector, &mut |scope| {
            is_found = self.finds_in(scope, selector);
            if is_found { Break(()) } else { Continue(()) }
        });
        is_found
    }

    /// What `read` makes of the page, or of the last record of a file that it finds anything in.
    pub fn of_page<T>(
        &self,
        selector: &Selector,
        read: impl Fn(&Scope) -> Result<Option<T>, String>,
    ) -> Result<Option<T>, String> {
        let mut last = Ok(None);
        self.each_place(selector, &mut |scope| {
            match read(scope) {
                Ok(None) => {}
                found => last = found,
            }
            Continue(())
        });
        last
    }

    /// A file that cannot be read has nothing to find. Its tables say why.
    fn each_place(&self, selector: &Selector, visit: &mut dyn FnMut(&Scope) -> ControlFlow<()>) {
        let rows = &Rows::default();
        let survey =
            Survey { rows, selectors: vec![(selector, false)], is_table: false, is_private: true, takes_short: false };
        let _ = survey.each_row(self, &mut |row| row.map_or(Continue(()), &mut *visit));
    }
}
