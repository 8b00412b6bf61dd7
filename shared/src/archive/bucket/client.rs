//! Makes a bucket's client from variables. Nothing here sends a request.
//!
//! With no credentials, each of object_store's builders asks the machine's metadata address. The checks here
//! follow each builder's order of sources, so that no client can do that unless the user chose it.

use std::path::Path;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::prefix::PrefixStore;
use object_store::{BackoffConfig, ClientConfigKey, ObjectStore, RetryConfig};
use url::Url;

use super::variables::Variables;
use crate::project::{BucketAddress, Cloud, StoreCredentials};

const ALLOW_HTTP: ClientConfigKey = ClientConfigKey::AllowHttp;
/// Where `gcloud auth application-default login` writes, under the home folder.
const GCLOUD_LOGIN: &str = ".config/gcloud/application_default_credentials.json";

pub(super) enum Plan {
    S3(Box<AmazonS3Builder>),
    Google(Box<GoogleCloudStorageBuilder>),
    Azure(Box<MicrosoftAzureBuilder>),
}

impl Plan {
    pub fn new(address: &BucketAddress, variables: &Variables) -> Result<Self, String> {
        match address.cloud {
            Cloud::S3 => s3(address, variables).map(|builder| Self::S3(builder.into())),
            Cloud::Google => google(address, variables).map(|builder| Self::Google(builder.into())),
            Cloud::Azure => azure(address, variables).map(|builder| Self::Azure(builder.into())),
        }
    }

    pub fn build(self, address: &BucketAddress) -> object_store::Result<Box<dyn ObjectStore>> {
        // Only a stale connection is retried here. The bucket retries the rest, puts included.
        let retry =
            RetryConfig { backoff: BackoffConfig::default(), max_retries: 1, retry_timeout: Duration::from_secs(1) };
        let client: Box<dyn ObjectStore> = match self {
            Self::S3(builder) => Box::new(builder.with_retry(retry).build()?),
            Self::Google(builder) => Box::new(builder.with_retry(retry).build()?),
            Self::Azure(builder) => Box::new(builder.with_retry(retry).build()?),
        };
        Ok(Box::new(PrefixStore::new(client, address.prefix.clone())))
    }
}

fn s3(address: &BucketAddress, variables: &Variables) -> Result<AmazonS3Builder, String> {
    use AmazonS3ConfigKey as Key;
    let builder = variables.known().fold(AmazonS3Builder::new(), |all, (key, _, value)| all.with_config(key, value));
    for (key, name, value) in variables.known() {
        match key {
            Key::Endpoint | Key::S3Endpoint => {
                endpoint(name, value, builder.get_config_value(&Key::Client(ALLOW_HTTP)), "AWS_ALLOW_HTTP")?;
            }
            Key::Region | Key::DefaultRegion
                if !value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) =>
            {
                return Err(format!("{name} is not the name of a region, such as eu-west-1"));
            }
            Key::AccessKeyId | Key::Token => one_word(name, value)?,
            _ => {}
        }
    }
    let has = |key| builder.get_config_value(&key).is_some();
    if has(Key::AccessKeyId) != has(Key::SecretAccessKey) {
        return Err("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both".to_owned());
    }
    let is_explicit = has(Key::AccessKeyId)
        || has(Key::WebIdentityTokenFile) && has(Key::RoleArn)
        || has(Key::ContainerCredentialsRelativeUri)
        || has(Key::ContainerCredentialsFullUri) && has(Key::ContainerAuthorizationTokenFile);
    let wanted = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN";
    require(is_explicit, address, wanted)?;
    Ok(builder.with_bucket_name(&address.bucket))
}

fn google(address: &BucketAddress, variables: &Variables) -> Result<GoogleCloudStorageBuilder, String> {
    use GoogleConfigKey as Key;
    let mut builder = GoogleCloudStorageBuilder::new();
    let login = variables.get("HOME").map(|home| Path::new(home).join(GCLOUD_LOGIN));
    if let Some(login) = login.filter(|login| login.is_file()) {
        builder = builder.with_application_credentials(login.to_string_lossy());
    }
    let builder = variables.known().fold(builder, |all, (key, _, value)| all.with_config(key, value));
    for (key, name, value) in variables.known() {
        match key {
            Key::BaseUrl => {
                endpoint(name, value, builder.get_config_value(&Key::Client(ALLOW_HTTP)), "GOOGLE_ALLOW_HTTP")?;
            }
            Key::BearerToken => one_word(name, value)?,
            _ => {}
        }
    }
    let sources = [Key::ServiceAccount, Key::ServiceAccountKey, Key::ApplicationCredentials, Key::BearerToken];
    let is_explicit = sources.iter().any(|key| builder.get_config_value(key).is_some());
    require(
        is_explicit,
        address,
        "GOOGLE_APPLICATION_CREDENTIALS, GOOGLE_SERVICE_ACCOUNT or GOOGLE_SERVICE_ACCOUNT_KEY",
    )?;
    Ok(builder.with_bucket_name(&address.bucket))
}

fn azure(address: &BucketAddress, variables: &Variables) -> Result<MicrosoftAzureBuilder, String> {
    use AzureConfigKey as Key;
    let builder =
        variables.known().fold(MicrosoftAzureBuilder::new(), |all, (key, _, value)| all.with_config(key, value));
    for (key, name, value) in variables.known() {
        match key {
            Key::Endpoint => {
                endpoint(name, value, builder.get_config_value(&Key::Client(ALLOW_HTTP)), "AZURE_ALLOW_HTTP")?;
            }
            Key::Token | Key::AccountName => one_word(name, value)?,
            _ => {}
        }
    }
    let value = |key| builder.get_config_value(&key);
    let has = |key| value(key).is_some();
    let is_emulated = is_true(value(Key::UseEmulator));
    let fabric =
        [Key::FabricTokenServiceUrl, Key::FabricWorkloadHost, Key::FabricSessionToken, Key::FabricClusterIdentifier];
    let is_explicit = match value(Key::CredentialType).as_deref() {
        None | Some("auto") => {
            [Key::AccessKey, Key::Token, Key::SasKey, Key::MsiEndpoint].into_iter().any(has)
                || has(Key::ClientId)
                    && has(Key::AuthorityId)
                    && (has(Key::ClientSecret) || has(Key::FederatedTokenFile))
                || fabric.into_iter().all(has)
                || is_true(value(Key::UseAzureCli))
        }
        Some("managed_identity") => has(Key::MsiEndpoint),
        // Any other type fails by itself when its variables are missing.
        Some(_) => true,
    };
    let wanted = "AZURE_STORAGE_ACCOUNT_KEY, or AZURE_STORAGE_SAS_TOKEN, or AZURE_CLIENT_ID and AZURE_TENANT_ID \
                  with AZURE_CLIENT_SECRET or AZURE_FEDERATED_TOKEN_FILE";
    require(is_explicit || is_emulated, address, wanted)?;
    if !is_emulated && !has(Key::AccountName) {
        return Err("set AZURE_STORAGE_ACCOUNT_NAME to the account that holds the container".to_owned());
    }
    Ok(builder.with_container_name(&address.bucket))
}

fn require(is_explicit: bool, address: &BucketAddress, wanted: &str) -> Result<(), String> {
    if is_explicit || address.credentials == StoreCredentials::Instance {
        return Ok(());
    }
    Err(format!(
        "it has no credentials; set {wanted}. To use this machine's own identity, \
         write store_credentials = \"instance\" in creel.toml"
    ))
}

/// object_store panics on an address that makes no request, and says only "builder error" of plain HTTP.
fn endpoint(name: &str, value: &str, allows_http: Option<String>, switch: &str) -> Result<(), String> {
    let url = Url::parse(value).ok().filter(|_| value.contains("://") && value.parse::<http::Uri>().is_ok());
    match url.as_ref().map(Url::scheme) {
        Some("https") => Ok(()),
        Some("http") if is_true(allows_http) => Ok(()),
        Some("http") => Err(format!("{name} is not encrypted; use https, or set {switch}=true")),
        _ => Err(format!("{name} is not an address; write it like https://HOST:PORT")),
    }
}

/// object_store panics on a value that cannot stand in a header.
fn one_word(name: &str, value: &str) -> Result<(), String> {
    let is_one = value.chars().all(|c| c.is_ascii_graphic());
    if is_one { Ok(()) } else { Err(format!("{name} has a space, a line end or a character that is not ASCII")) }
}

fn is_true(value: Option<String>) -> bool {
    value.is_some_and(|value| matches!(value.to_ascii_lowercase().as_str(), "1" | "true" | "on" | "yes" | "y"))
}
