//! A large file's records, parsed on a thread of their own while earlier ones go to Postgres.
//!
//! Only a few batches exist at once. They add up to every record of the file, or end in an error.

use std::ops::ControlFlow;
use std::sync::Arc;

use creel_shared::reading::Record;
use creel_shared::records::Reread;
use tokio::sync::mpsc;

use crate::weight;

/// Small enough to stay in the processor's cache.
const BATCH_BYTES: usize = 128 << 10;
/// Enough for the parser to go on for as long as one COPY takes.
const BATCHES_WAITING: usize = 32;

enum Message {
    Records(Vec<Record>),
    End(Result<(), String>),
}

/// Dropping it stops the parser at its next batch.
pub(super) struct Batches {
    messages: mpsc::Receiver<Message>,
    expected: usize,
    received: usize,
}

impl Batches {
    pub fn start(reread: &Arc<Reread>, expected: usize) -> Result<Self, String> {
        let ((sender, messages), reread) = (mpsc::channel(BATCHES_WAITING), reread.clone());
        let parse = move || {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            let end = reread(&mut |record| {
                bytes += weight::of_record(&record);
                batch.push(record);
                if bytes < BATCH_BYTES {
                    return ControlFlow::Continue(());
                }
                bytes = 0;
                let sent = sender.blocking_send(Message::Records(std::mem::take(&mut batch)));
                if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            let _ = [Message::Records(batch), Message::End(end)].map(|message| sender.blocking_send(message));
        };
        // It waits on the channel, so on one of the cores' threads it could starve the pages behind it.
        let thread = std::thread::Builder::new().name("creel-records".to_owned()).spawn(parse);
        thread.map_err(|error| format!("cannot start a thread: {error}"))?;
        Ok(Self { messages, expected, received: 0 })
    }

    pub async fn next(&mut self) -> Result<Option<Vec<Record>>, String> {
        match self.messages.recv().await.ok_or("the parser stopped unexpectedly")? {
            Message::Records(records) => {
                self.received += records.len();
                Ok(Some(records))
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

    async fn drained(given: usize, end: Result<(), String>, expected: usize) -> Result<usize, String> {
        let reread: Arc<Reread> = Arc::new(move |visit: Visit| {
            let _ = (0..given).try_for_each(|_| visit(record()));
            end.clone()
        });
        let (mut batches, mut count) = (Batches::start(&reread, expected)?, 0);
        while let Some(batch) = batches.next().await? {
            assert!(batch.len() < 60);
            count += batch.len();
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
        Batches::start(&endless, usize::MAX).unwrap().next().await.unwrap();
        has_stopped.recv().await.unwrap();
    }
}
