//! Secrets. A request holds only their placeholders until the moment that it is sent.

mod name;
mod stand_in;

pub use name::{Secret, SecretName};
pub use stand_in::{shown, url_with_placeholders};
