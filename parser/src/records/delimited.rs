//! CSV and its kin. The delimiter and the header are found from the first lines, and then the file streams.

use creel_shared::text::{counted, excerpt};

use super::header::{self, Header};
use super::lines::Lines;
use super::search::{self, Found, Line, MOST_SEARCHED};
use super::split::Record;
use super::{Cells, Fields, Visit, Wanted, bad_record, unread};
use crate::body::Body;
use crate::item::Item;

/// Where nothing tells them apart, as in a single column, the first is taken.
const DELIMITERS: [u8; 4] = *b",;\t|";
/// These are never taken unasked, and only suggested.
const RARE_DELIMITERS: [u8; 3] = *b":~^";

/// The first lines, as one delimiter splits them.
struct Trial {
    delimiter: u8,
    lines: Vec<Line>,
    found: Found,
    /// What ended them early.
    error: Option<String>,
}

/// Gives the header that the file ends with.
pub fn each_record(body: &Body, wanted: &Wanted, visit: Visit) -> Result<Header, String> {
    let trial = choose(body, wanted)?;
    // Some APIs end their pages so.
    if trial.lines.is_empty() && trial.error.is_none() && body.page.paginate.is_some() {
        return Ok(Header::default());
    }
    trial.check(body, wanted)?;
    let (habits, header_line) = (Habits::of(&trial), trial.header_line());
    let (mut header, mut record) = (trial.found.header, Record::new(trial.delimiter));
    let (mut lines, _) = open(body)?;
    while record.read(&mut lines)? {
        let has_word = record.texts().any(|text| header.has_word(text));
        if record.line <= header_line || (has_word && wanted.is_header_again(&mut header, &record.labelled())?) {
            continue;
        }
        let flaw = habits.flaw(&record, &header);
        let flaw = flaw.map(|flaw| bad_record(record.written(), format!("line {} {flaw}", record.line)));
        let is_taken = wanted.takes_short && !record.has_stray_quote && record.width() < habits.least(&header);
        let found = match &flaw {
            Some(flaw) if !is_taken => Err(flaw.clone()),
            shortfall => Ok(Item::Fields(Fields { header: &header, cells: Cells::Line(&record, shortfall.as_ref()) })),
        };
        if visit(found).is_break() {
            break;
        }
    }
    Ok(header)
}

/// Starts below Excel's `sep=;` line, and gives the delimiter that it names.
fn open(body: &Body) -> Result<(Lines, Option<u8>), String> {
    let stated = Lines::from_top(body)?.next()?.and_then(|line| {
        match line.trim_start_matches('"').split_at_checked(4).map(|(key, rest)| (key, rest.as_bytes())) {
            Some((key, [mark, rest @ ..])) if key.eq_ignore_ascii_case("sep=") => {
                let is_mark = mark.is_ascii() && !mark.is_ascii_alphanumeric() && !b"\"\r\n".contains(mark);
                (is_mark && !rest.iter().any(u8::is_ascii_alphanumeric)).then_some(*mark)
            }
            _ => None,
        }
    });
    let mut lines = Lines::open(body)?;
    if stated.is_some() && lines.number == 0 {
        lines.next()?;
    }
    Ok((lines, stated))
}

fn choose(body: &Body, wanted: &Wanted) -> Result<Trial, String> {
    if let Some(delimiter) = body.page.layout.delimiter.or(open(body)?.1) {
        return Trial::new(body, wanted, delimiter);
    }
    let mut best = Trial::new(body, wanted, DELIMITERS[0])?;
    let mut rival = None;
    for delimiter in &DELIMITERS[1..] {
        let trial = Trial::new(body, wanted, *delimiter)?;
        let splits = |trial: &Trial| trial.found.fits && trial.found.header.extent.end > 1;
        if splits(&trial) && splits(&best) && trial.found.matches == best.found.matches {
            rival = Some((trial.found.rank(), best.delimiter, trial.delimiter));
        }
        if trial.rank() > best.rank() {
            best = trial;
        }
    }
    let shown = |delimiter: u8| excerpt(&char::from(delimiter).to_string());
    match rival.filter(|(rank, ..)| *rank == best.found.rank()) {
        Some((_, a, b)) => Err(format!("both {} and {} give a header that fits; set `delimiter`", shown(a), shown(b))),
        None => Ok(best),
    }
}

impl Trial {
    fn new(body: &Body, wanted: &Wanted, delimiter: u8) -> Result<Self, String> {
        let (mut source, mut record) = (open(body)?.0, Record::new(delimiter));
        let (mut lines, mut error) = (Vec::new(), None);
        while lines.len() < MOST_SEARCHED && record.read(&mut source).map_err(|why| error = Some(why)) == Ok(true) {
            lines.push(record.labelled());
        }
        let found = search::find(&lines, wanted, body.page.layout.skip_rows.is_some());
        Ok(Self { delimiter, lines, found, error })
    }

    fn header_line(&self) -> usize {
        self.lines[..self.found.above].last().map_or(0, |line| line.number)
    }

    /// After the wanted names, what counts is that the header is split, and that the lines below are split alike.
    /// Commas and bars are the likelier to be part of the text.
    fn rank(&self) -> ((bool, usize), bool, usize, bool) {
        let lines = &self.lines[self.found.above.saturating_sub(1)..];
        let (width, named) = lines.first().map_or((0, 0), |line| (line.labels.len(), header::extent(&line.labels).end));
        let is_alike = |line: &&Line| line.labels.len() >= named && header::extent(&line.labels).end <= width;
        let alike = lines.iter().filter(is_alike).count();
        (self.found.rank(), named > 1, alike, named > 1 && b";\t".contains(&self.delimiter))
    }

    fn check(&self, body: &Body, wanted: &Wanted) -> Result<(), String> {
        let start = body.payload().start(4).map_err(unread)?;
        let looks_wide = matches!(*start, [1..0x80, 0, _, 0] | [0, 1..0x80, 0, _]);
        match &self.error {
            _ if looks_wide && body.label().is_none_or(|label| label.is_ascii_compatible()) => {
                let order = if start[0] == 0 { "be" } else { "le" };
                Err(format!(r#"every other byte of the file is zero, as in UTF-16; set `encoding` = "utf-16{order}""#))
            }
            Some(why) if !self.found.fits => Err(why.clone()),
            _ if self.lines.is_empty() && !wanted.missing(&self.found.header).is_empty() => {
                let below = if body.page.layout.skip_rows.is_some() { " below `skip_rows`" } else { "" };
                Err(format!("the file is empty{below}, so it has no header"))
            }
            _ => {
                let fits = |mark: &u8| Trial::new(body, wanted, *mark).is_ok_and(|trial| trial.found.fits);
                if let Some(mark) =
                    RARE_DELIMITERS.into_iter().filter(|_| !wanted.missing(&self.found.header).is_empty()).find(fits)
                {
                    let mark = char::from(mark);
                    return Err(format!(r#"the header's names are parted by `{mark}`; set `delimiter` = "{mark}""#));
                }
                let place = format!("the header at line {}", self.header_line());
                wanted.check(&self.found.header, &place, "if that is not the header, set `skip_rows` or `delimiter`")
            }
        }
    }
}

/// How the first records end, which tells padding from values that a stray delimiter has pushed along.
struct Habits {
    /// How many fields a record has where there is no header.
    usual: usize,
    /// No record is shorter than the header, so its columns without a name are real ones.
    is_square: bool,
    /// An empty field past the header's end is no pushed one: most records have it, or no other ends in an empty one.
    is_padded: bool,
}

impl Habits {
    fn of(trial: &Trial) -> Self {
        let (records, width) = (&trial.lines[trial.found.above..], trial.found.header.width());
        let regular = || records.iter().filter(|line| line.labels.len() == width);
        let longer = records.iter().filter(|line| line.labels.len() > width).count();
        let named = trial.found.header.extent.end;
        let ends_empty = |line: &Line| line.labels[..named].last().is_some_and(Option::is_none);
        Self {
            usual: search::by_shape(records, false).map_or(0, |place| records[place].labels.len()),
            is_square: !records.iter().any(|line| (named..width).contains(&line.labels.len())),
            is_padded: longer > regular().count() || !regular().any(ends_empty),
        }
    }

    /// How many fields a record must have.
    fn least(&self, header: &Header) -> usize {
        if header.width() == 0 { self.usual } else { header.extent.end }
    }

    fn flaw(&self, record: &Record, header: &Header) -> Option<String> {
        let (count, named) = (record.width(), self.least(header));
        let width = header.width().max(named);
        let is_aligned = match record.text_from(named) {
            Some(_) => count == width && self.is_square,
            None => count >= named && (count <= width || self.is_padded),
        };
        if record.has_stray_quote {
            return Some("has a quote within a quoted field; such a quote must be doubled".to_owned());
        }
        (!is_aligned).then(|| {
            let advice = if count < named { "" } else { "; a value with the `delimiter` in it must be quoted" };
            format!(
                "has {} and not {named}, so its values may be in the wrong columns{advice}",
                counted(count, "field")
            )
        })
    }
}
