//! Secrets. A request holds only their placeholders until the moment that it is sent.

mod carried;
mod echo;
mod name;
mod scrubber;
mod scrubbing_reader;
mod spelling;
mod stand_in;
mod vault;

pub use echo::Echo;
pub use name::{Secret, SecretName};
pub use scrubber::Scrubber;
pub use scrubbing_reader::ScrubbingReader;
pub use stand_in::{is_stand_in, shown, url_with_placeholders};
pub use vault::{Context, Vault};
