//! Why a bucket's request failed, in a few words.
//!
//! Of an error's body only the code is kept: S3 repeats the signature and the session token in the rest.

use std::error::Error;
use std::sync::LazyLock;

use http::header::ToStrError;
use object_store::client::HttpError;
use regex::Regex;

use crate::text::root_cause;

/// object_store's type for a bad status is private, so its text is all there is to read.
static ANSWER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?s)status code: (\d{3})(?:.*?<Code>([A-Za-z.]{1,60})</Code>)?").ok());

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Refusal {
    NoObject,
    NoBucket,
    /// The name is taken, or on S3 another write of it is under way.
    Taken,
    /// Another try may succeed.
    Passing(String),
    Final(String),
}

impl From<object_store::Error> for Refusal {
    fn from(error: object_store::Error) -> Self {
        // S3 may fail the end of an upload in the body of a 200.
        let cause = root_cause(&error).replacen("Server returned error response:", "status code: 500", 1);
        let answer = ANSWER.as_ref().and_then(|answer| answer.captures(&cause));
        let [status, code] = [1, 2].map(|group| answer.as_ref().and_then(|a| a.get(group)).map_or("", |m| m.as_str()));
        let chain = || std::iter::successors(Some(&error as &(dyn Error + 'static)), |&error| error.source());
        match error {
            _ if matches!(code, "NoSuchBucket" | "ContainerNotFound") => Self::NoBucket,
            object_store::Error::NotFound { .. } => Self::NoObject,
            object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. } => Self::Taken,
            _ if !status.is_empty() => Self::of_answer(status, code),
            _ if chain().any(|error| error.is::<HttpError>()) => {
                Self::Passing(format!("it cannot be reached: {cause}"))
            }
            _ if chain().any(|error| error.is::<ToStrError>()) => Self::Final(
                "its metadata, such as a Content-Disposition, is not ASCII; upload it without that".to_owned(),
            ),
            object_store::Error::InvalidPath { .. } => Self::Final(format!("{cause}; rename that object")),
            _ => Self::Final(cause),
        }
    }
}

impl Refusal {
    fn of_answer(status: &str, code: &str) -> Self {
        let meaning = match (status, code) {
            (_, "InvalidAccessKeyId") => "it does not know the access key; check AWS_ACCESS_KEY_ID",
            (_, "SignatureDoesNotMatch") => "the secret key is wrong; check AWS_SECRET_ACCESS_KEY",
            (_, "ExpiredToken" | "InvalidToken" | "InvalidTokenId") => "the session token is wrong or has expired",
            (_, "RequestTimeTooSkewed") => "this machine's clock is too far from the store's",
            (_, "AuthorizationHeaderMalformed") => "the bucket is in another region; check AWS_REGION",
            ("401", _) | (_, "AuthenticationFailed") => "it does not accept the credentials",
            ("403", _) => "the credentials lack the right; creel must list, read and create under the prefix",
            ("404", _) => return Self::NoBucket,
            ("501", _) => "it lacks something that creel needs, such as create-only writes",
            _ if status.starts_with('5') || matches!(status, "408" | "429") || code == "RequestTimeout" => {
                return Self::Passing(format!("it is busy or failing ({})", format!("{status} {code}").trim()));
            }
            _ => "it refused the request",
        };
        Self::Final(format!("{meaning} ({})", format!("{status} {code}").trim()))
    }

    pub fn cause(&self) -> &str {
        match self {
            // Only a read may take a 404 for the absence of one object.
            Self::NoObject | Self::NoBucket => "there is no such bucket; check its name, or create it first",
            Self::Taken => "the name is taken",
            Self::Passing(cause) | Self::Final(cause) => cause,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_in_the_body_of_a_200_may_pass_and_is_not_quoted() {
        let body = "Server returned error response: <Error><Code>InternalError</Code><Token>a</Token></Error>";
        let refusal = Refusal::from(object_store::Error::Generic { store: "S3", source: body.into() });
        assert_eq!(refusal, Refusal::Passing("it is busy or failing (500 InternalError)".to_owned()));
    }
}
