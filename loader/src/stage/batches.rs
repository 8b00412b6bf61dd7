//! A large file's records, parsed on a thread of their own while earlier ones go to Postgres.
//!
//! Only a few batches exist at once. They add up to every record of the file, or end in an error.

use std::ops::ControlFlow;
use std::sync::Arc;

use creel_shared::project::Source;
use creel_shared::reading::{Record, Reject};
use creel_shared::records::Reread;
use tokio::sync::mpsc;

use super::encoded::Encoded;
use crate::weight;

const BATCH_BYTES: usize = 256 << 10;
/// Enough for the parser to go on for as long as one COPY takes.
const BATCHES_WAITING: usize = 8;

#[derive(Default)]
pub(super) struct Batch {
    pub rows: Encoded,
    /// With their positions in the file.
    pub rejects: Vec<(i64, Box<Reject>)>,
}

enum Message {
    Records(Batch),
    End(Result<(), String>),
}

/// Dropping it stops the parser at its next batch.
pub(super) struct Batches {
    messages: mpsc::Receiver<Message>,
    expected: usize,
    received: usize,
}

impl Batches {
    /// `table` is a place in the source.
    pub fn start(source: &Arc<Source>, table: usize, reread: &Arc<Reread>, expected: usize) -> Result<Self, String> {
        let ((sender, messages), source, reread) = (mpsc::channel(BATCHES_WAITING), source.clone(), reread.clone());
        let parse = move || {
            let (mut batch, mut rejected_bytes, mut position, mut encoded) = (Batch::default(), 0, -1, Ok(()));
            let end = reread(&mut |record| {
                position += 1;
                if let Record::Rejected(_) = record {
                    rejected_bytes += weight::of_record(&record);
                }
                match record {
                    Record::Row(row) => encoded = batch.rows.add(&source.tables[table], position, &row),
                    Record::Rejected(reject) => batch.rejects.push((position, reject)),
                }
                if encoded.is_err() {
                    return ControlFlow::Break(());
                }
                if batch.rows.size() + rejected_bytes < BATCH_BYTES {
                    return ControlFlow::Continue(());
                }
                rejected_bytes = 0;
                let sent = sender.blocking_send(Message::Records(std::mem::take(&mut batch)));
                if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            let end = encoded.map_err(|error| error.to_string()).and(end);
            let _ = [Message::Records(batch), Message::End(end)].map(|message| sender.blocking_send(message).is_ok());
        };
        // It waits on the channel, so on one of the cores' threads it could starve the pages behind it.
        let thread = std::thread::Builder::new().name("creel-records".to_owned()).spawn(parse);
        thread.map_err(|error| format!("cannot start a thread: {error}"))?;
        Ok(Self { messages, expected, received: 0 })
    }

    pub async fn next(&mut self) -> Result<Option<Batch>, String> {
        match self.messages.recv().await.ok_or("the parser stopped unexpectedly")? {
            Message::Records(batch) => {
                self.received += batch.rows.rows.len() + batch.rejects.len();
                Ok(Some(batch))
            }
            Message::End(Ok(())) if self.received != self.expected => {
                Err(format!("it had {} records, and now has {}", self.expected, self.received))
            }
            Message::End(end) => end.map(|()| None),
        }
    }
}

#[cfg(test)]
mod tests {
    use creel_shared::reading::Row;
    use creel_shared::records::Visit;
    use creel_shared::value::Value;

    use super::*;

    fn record() -> Record {
        Record::Row(Row { cells: vec![Some(Value::Text("x".repeat(10_000)))], flags: Vec::new() })
    }

    fn start(reread: &Arc<Reread>, expected: usize) -> Result<Batches, String> {
        let text = "[pages.file]\nstart = 'file:a.csv'\n[tables.items]\npage = 'file'\nload = 'append'\n\
                    columns.text = { field = 'text' }";
        let source = Source::read("shop", "sources/shop.toml", text.as_bytes()).unwrap();
        Batches::start(&Arc::new(source), 0, reread, expected)
    }

    async fn drained(given: usize, end: Result<(), String>, expected: usize) -> Result<usize, String> {
        let reread: Arc<Reread> = Arc::new(move |visit: Visit| {
            let _ = (0..given).try_for_each(|_| visit(record()));
            end.clone()
        });
        let (mut batches, mut count) = (start(&reread, expected)?, 0);
        while let Some(batch) = batches.next().await? {
            assert!(batch.rows.rows.len() < 60);
            count += batch.rows.rows.len();
        }
        Ok(count)
    }

    #[tokio::test]
    async fn every_record_arrives_or_the_reading_is_an_error() {
        assert_eq!(drained(1000, Ok(()), 1000).await, Ok(1000));
        assert_eq!(drained(999, Ok(()), 1000).await.unwrap_err(), "it had 1000 records, and now has 999");
        assert_eq!(drained(1000, Err("disk".to_owned()), 1000).await.unwrap_err(), "disk");
    }

    #[tokio::test]
    async fn dropping_the_batches_stops_the_parser() {
        let (stopped, mut has_stopped) = mpsc::unbounded_channel();
        let endless: Arc<Reread> = Arc::new(move |visit: Visit| {
            while visit(record()).is_continue() {}
            stopped.send(()).map_err(|error| error.to_string())
        });
        start(&endless, usize::MAX).unwrap().next().await.unwrap();
        has_stopped.recv().await.unwrap();
    }
}
