//! Where a secret is kept, and its value once it is read.

use std::fmt;

use serde::{Serialize, Serializer};

/// Displayed as its placeholder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SecretName {
    Env(String),
    /// A path, relative to the project.
    File(String),
}

/// A value that must reach no output, so it cannot be displayed or serialized.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl SecretName {
    /// Reads what stands between `${` and `}`.
    pub fn parse(inner: &str) -> Option<Self> {
        match inner.split_once(':')? {
            ("env", name) if !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                Some(Self::Env(name.to_owned()))
            }
            ("file", path) if !path.is_empty() => Some(Self::File(path.to_owned())),
            _ => None,
        }
    }

    /// The value, without the line end or spaces that editors and shells leave around it.
    pub fn read(&self) -> Result<Secret, String> {
        let value = match self {
            // `VarError` would print a value that is not Unicode.
            Self::Env(name) => std::env::var(name).map_err(|_| format!("{self}: the variable {name} is not set"))?,
            Self::File(path) => {
                let bytes = std::fs::read(path).map_err(|error| format!("{self}: cannot read {path}: {error}"))?;
                encoding_rs::UTF_8.decode(&bytes).0.into_owned()
            }
        };
        match value.trim() {
            "" => Err(format!("{self} is empty")),
            value => Ok(Secret::new(value)),
        }
    }
}

impl fmt::Display for SecretName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) => write!(f, "${{env:{name}}}"),
            Self::File(path) => write!(f, "${{file:{path}}}"),
        }
    }
}

impl Serialize for SecretName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        Self(value.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}
