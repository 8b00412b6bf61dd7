//! A message as mail, in plain text. A server's own words may echo the login, so only its code is told.

use std::ops::RangeInclusive;

use creel_shared::project::{LateText, Problem};
use creel_shared::text::root_cause;
use lettre::address::Envelope;
use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::transport::smtp;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use url::Url;

use super::courier::Failure;
use super::message::Letter;

/// The codes with which a server refuses a sender or a reader.
const OF_AN_ADDRESS: RangeInclusive<u16> = 550..=554;

pub(super) fn mailbox(text: &LateText) -> Result<Mailbox, Problem> {
    let how =
        r#"not one mail address; write it like "ada@example.com" or "Ada <ada@example.com>", and several as a list"#;
    text.reveal()?.parse().map_err(|_| text.place.problem(how))
}

pub(super) async fn send(server: &Url, from: &LateText, to: &[LateText], letter: &Letter) -> Result<(), Failure> {
    let from = mailbox(from)?;
    let id = format!("<{}@{}>", letter.key, from.email.domain());
    let mut builder = Message::builder().from(from).message_id(Some(id)).subject(letter.field("title"));
    for reader in to {
        builder = builder.to(mailbox(reader)?);
    }
    let message = builder.header(ContentType::TEXT_PLAIN).body(letter.field("text").to_owned());
    let message = message.map_err(|error| Failure::Refused(error.to_string()))?;
    let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(server.as_str()).map_err(unsent)?;
    let (transport, bytes) = (transport.build::<Tokio1Executor>(), message.formatted());
    let refusal = match transport.send_raw(message.envelope(), &bytes).await {
        Err(error) if to.len() > 1 && error.status().is_some_and(|code| OF_AN_ADDRESS.contains(&code.into())) => error,
        sent => return sent.map(drop).map_err(unsent),
    };
    // lettre gives up at the first reader who is refused, and one who has left must not silence the others.
    let mut unreached = Vec::new();
    for reader in to {
        let envelope = Envelope::new(message.envelope().from().cloned(), vec![mailbox(reader)?.email]);
        let envelope = envelope.map_err(|error| Failure::Refused(error.to_string()))?;
        unreached.extend(transport.send_raw(&envelope, &bytes).await.is_err().then_some(&reader.place));
    }
    if unreached.len() == to.len() {
        return Err(unsent(refusal));
    }
    for place in unreached {
        tracing::warn!("{}", place.problem("the mail server refused a reader; the others have the alert"));
    }
    Ok(())
}

fn unsent(error: smtp::Error) -> Failure {
    let Some(code) = error.status().map(u16::from) else {
        return Failure::passing(match error.is_response() {
            true => "its answer is not SMTP; check the port, and whether it needs smtps://".to_owned(),
            false => root_cause(&error),
        });
    };
    let hint = match code {
        530 | 534 | 535 | 538 => "; check the user, the password and `tls`",
        code if OF_AN_ADDRESS.contains(&code) => "; check `from` and `to`",
        _ => "",
    };
    let why = format!("the mail server answered {code}{hint}");
    if error.is_permanent() { Failure::Refused(why) } else { Failure::passing(why) }
}
