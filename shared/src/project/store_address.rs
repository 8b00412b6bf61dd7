//! Where the archive is: a folder, or a prefix in a bucket. An address holds no credentials.

use std::path::PathBuf;

use object_store::path::Path;
use url::Url;

#[derive(Debug, Clone)]
pub enum StoreAddress {
    /// `shown` is what messages call the store. It has a placeholder wherever creel.toml has one.
    Folder {
        path: PathBuf,
        shown: String,
    },
    Bucket(BucketAddress),
}

#[derive(Debug, Clone)]
pub struct BucketAddress {
    pub cloud: Cloud,
    pub bucket: String,
    pub prefix: Path,
    pub credentials: StoreCredentials,
    pub shown: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cloud {
    S3,
    Google,
    Azure,
}

/// What to do when no variable gives a bucket's credentials.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum StoreCredentials {
    /// Refuse.
    #[default]
    Explicit,
    /// Ask the metadata address of the machine that creel runs on.
    Instance,
}

impl StoreAddress {
    /// No message repeats `text`, which may have come from a secret.
    pub fn parse(text: &str, shown: &str) -> Result<Self, &'static str> {
        let folder = |path| Self::Folder { path, shown: shown.to_owned() };
        match Url::parse(text) {
            Ok(url) if url.scheme() == "file" => {
                url.to_file_path().map(folder).map_err(|()| "this file: URL names no local folder")
            }
            _ if text.contains("://") => BucketAddress::parse(text, shown).map(Self::Bucket),
            _ if text.is_empty() => Err("name a folder, or leave the key out"),
            _ if text.starts_with("~/") => Err("`~` is not expanded here; write the folder's whole path"),
            _ => Ok(folder(PathBuf::from(text))),
        }
    }
}

impl BucketAddress {
    pub fn parse(text: &str, shown: &str) -> Result<Self, &'static str> {
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let cloud = match scheme.to_ascii_lowercase().as_str() {
            "s3" => Cloud::S3,
            "gs" => Cloud::Google,
            "az" => Cloud::Azure,
            _ => {
                return Err(
                    "the store must be a folder, s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or az://CONTAINER/PREFIX",
                );
            }
        };
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        // Messages show the address, so it may hold no key or signature.
        if bucket.contains([':', '@']) || prefix.contains(['?', '#']) {
            return Err("write only the bucket and a prefix; keys, endpoint and options go in the cloud's variables");
        }
        let is_named = bucket.starts_with(|c: char| c.is_ascii_alphanumeric());
        if !is_named || !bucket.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
            return Err("a bucket's name must follow `://`, in letters, digits and - . _");
        }
        let prefix =
            Path::from_url_path(prefix).map_err(|_| "the prefix has an empty, `.`, `..` or unprintable part")?;
        let credentials = StoreCredentials::default();
        Ok(Self { cloud, bucket: bucket.to_owned(), prefix, credentials, shown: shown.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_address_gives_its_cloud_name_and_prefix() {
        for (text, cloud, prefix) in [
            ("s3://lake", Cloud::S3, ""),
            ("S3://lake/", Cloud::S3, ""),
            ("gs://lake/raw/eu/", Cloud::Google, "raw/eu"),
            ("az://lake/my%20raw%2Feu", Cloud::Azure, "my raw/eu"),
        ] {
            let address = BucketAddress::parse(text, text).unwrap();
            assert_eq!((address.cloud, address.bucket.as_str(), address.prefix.as_ref()), (cloud, "lake", prefix));
        }
    }

    #[test]
    fn a_bad_bucket_address_is_never_taken_for_a_folder() {
        for rest in ["", "/raw", "a b", "id:se/cret@lake", "lake:9000", "lake/a?sig=1", "lake/a//b", "lake/../b"] {
            assert!(StoreAddress::parse(&format!("s3://{rest}"), "").is_err(), "{rest}");
        }
    }
}
