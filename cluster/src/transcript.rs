//! What a task prints and logs, on its way to the command that waits for it.

use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tracing::field::{Field, Visit};
use tracing::{Event, Instrument, Level, Span, Subscriber, span};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

#[derive(Debug, Serialize, Deserialize)]
pub enum Line {
    /// A result in both of its forms, since the command that attaches may ask for either.
    Report {
        lines: Vec<String>,
        records: Vec<serde_json::Value>,
    },
    Info(Log),
    Warning(Log),
    Error(Log),
}

/// A log line can be given only fields whose names are known beforehand, so this has each that the stages use.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Log {
    pub message: String,
    pub source: Option<String>,
    pub run: Option<String>,
    pub status: Option<String>,
    pub check: Option<String>,
    pub severity: Option<String>,
    pub channel: Option<String>,
    pub dropped: Option<u64>,
}

#[derive(Clone)]
pub struct Transcript(mpsc::UnboundedSender<Line>);

impl Transcript {
    pub(crate) fn new() -> (Self, mpsc::UnboundedReceiver<Line>) {
        let (sender, lines) = mpsc::unbounded_channel();
        (Self(sender), lines)
    }

    pub fn add(&self, line: Line) {
        // The receiver is gone only when the task has been dropped.
        let _ = self.0.send(line);
    }

    /// Takes down what is logged in `span` for as long as `work` goes on.
    pub(crate) async fn of<T>(self, span: Span, work: impl Future<Output = T>) -> T {
        struct Entry(Option<span::Id>);
        impl Drop for Entry {
            fn drop(&mut self) {
                self.0.as_ref().map(|id| open().remove(id));
            }
        }
        let entry = Entry(span.id());
        open().extend(entry.0.clone().map(|id| (id, self)));
        work.instrument(span.clone()).await
    }
}

fn open() -> MutexGuard<'static, HashMap<span::Id, Transcript>> {
    static OPEN: LazyLock<Mutex<HashMap<span::Id, Transcript>>> = LazyLock::new(Mutex::default);
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether this is a task's own code, whose errors are for another machine's user.
pub fn is_transcribed() -> bool {
    Span::current().id().is_some_and(|id| open().contains_key(&id))
}

/// A command shows what it would have logged itself, however quiet its workers are.
pub fn transcribing<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    Scribe.with_filter(Targets::new().with_target("creel", Level::INFO))
}

struct Scribe;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Scribe {
    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let mut spans = context.event_scope(event).into_iter().flatten();
        let Some(transcript) = spans.find_map(|span| open().get(&span.id()).cloned()) else { return };
        let mut log = Log::default();
        event.record(&mut log);
        transcript.add(match *event.metadata().level() {
            Level::ERROR => Line::Error(log),
            Level::WARN => Line::Warning(log),
            _ => Line::Info(log),
        });
    }
}

impl Visit for Log {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "message" => value.clone_into(&mut self.message),
            "source" => self.source = Some(value.to_owned()),
            "run" => self.run = Some(value.to_owned()),
            "status" => self.status = Some(value.to_owned()),
            "check" => self.check = Some(value.to_owned()),
            "severity" => self.severity = Some(value.to_owned()),
            "channel" => self.channel = Some(value.to_owned()),
            "dropped" => self.dropped = value.parse().ok(),
            other => debug_assert!(false, "the field {other} does not reach the command"),
        }
    }
}
