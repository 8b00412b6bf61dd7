//! Configuration and wording only: the one client that is used here is in memory.

use object_store::memory::InMemory;

use super::*;
use crate::project::{Cloud, StoreCredentials};

fn pairs(variables: &str) -> Vec<(String, String)> {
    let pair = |word: &str| word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    variables.split(' ').filter_map(pair).collect()
}

fn plan(url: &str, variables: &str, credentials: StoreCredentials) -> Result<(), String> {
    let address = BucketAddress { credentials, ..BucketAddress::parse(url, url).unwrap() };
    Plan::new(&address, &Variables::of(address.cloud, pairs(variables))).map(drop)
}

#[test]
fn without_whole_credentials_a_bucket_is_refused_unless_the_instance_is_chosen() {
    for (url, variables, named) in [
        ("s3://b", "", "AWS_ACCESS_KEY_ID"),
        ("s3://b", "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= AWS_PROFILE=work", "AWS_ACCESS_KEY_ID"),
        ("s3://b", "AWS_ROLE_ARN=r AWS_SESSION_TOKEN=t", "AWS_WEB_IDENTITY_TOKEN_FILE"),
        ("s3://b", "AWS_CONTAINER_CREDENTIALS_FULL_URI=http://127.0.0.1/", "AWS_ACCESS_KEY_ID"),
        ("s3://b", "ACCESS_KEY_ID=a SECRET_ACCESS_KEY=s", "AWS_ACCESS_KEY_ID"),
        ("gs://b", "AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=s", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("az://b", "", "AZURE_STORAGE_ACCOUNT_KEY"),
        ("az://b", "AZURE_CLIENT_ID=c AZURE_CLIENT_SECRET=s", "AZURE_TENANT_ID"),
        ("az://b", "AZURE_USE_AZURE_CLI=false AZURE_STORAGE_USE_EMULATOR=0", "AZURE_STORAGE_ACCOUNT_KEY"),
        ("az://b", "AZURE_STORAGE_ACCOUNT_KEY=k AZURE_CREDENTIAL_TYPE=managed_identity", "AZURE_STORAGE_ACCOUNT_KEY"),
    ] {
        let variables = format!("AZURE_STORAGE_ACCOUNT_NAME=n {variables}");
        let why = plan(url, &variables, StoreCredentials::Explicit).unwrap_err();
        assert!(why.contains(named) && why.contains("store_credentials"), "{variables}: {why}");
        assert_eq!(plan(url, &variables, StoreCredentials::Instance), Ok(()), "{variables}");
    }
}

#[test]
fn keys_files_and_container_settings_count_as_explicit() {
    let home = tempfile::tempdir().unwrap();
    let logged_in = format!("HOME={}", home.path().display());
    assert!(plan("gs://b", &logged_in, StoreCredentials::Explicit).is_err());
    std::fs::create_dir_all(home.path().join(".config/gcloud")).unwrap();
    std::fs::write(home.path().join(".config/gcloud/application_default_credentials.json"), "{}").unwrap();
    for (url, variables) in [
        ("s3://b", "AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=s"),
        ("s3://b", "AWS_WEB_IDENTITY_TOKEN_FILE=f AWS_ROLE_ARN=r"),
        ("s3://b", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/c"),
        ("s3://b", "AWS_CONTAINER_CREDENTIALS_FULL_URI=http://127.0.0.1/ AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=f"),
        ("gs://b", "GOOGLE_APPLICATION_CREDENTIALS=f"),
        ("gs://b", "GOOGLE_SERVICE_ACCOUNT_KEY={}"),
        ("gs://b", "SERVICE_ACCOUNT=f"),
        ("gs://b", &logged_in),
        ("az://b", "AZURE_STORAGE_ACCOUNT_KEY=k"),
        ("az://b", "AZURE_STORAGE_SAS_TOKEN=sig=1"),
        ("az://b", "AZURE_CLIENT_ID=c AZURE_TENANT_ID=t AZURE_FEDERATED_TOKEN_FILE=f"),
        ("az://b", "IDENTITY_ENDPOINT=http://127.0.0.1/"),
    ] {
        let variables = format!("AZURE_STORAGE_ACCOUNT_NAME=n {variables}");
        assert_eq!(plan(url, &variables, StoreCredentials::Explicit), Ok(()), "{variables}");
    }
}

#[test]
fn a_mistake_in_a_variable_names_it() {
    for (url, variables, expected) in [
        ("s3://b", "AWS_ACCESS_KEY_ID=a", "set both"),
        ("s3://b", "AWS_ENDPOINT=localhost:9000", "AWS_ENDPOINT is not an address"),
        ("s3://b", "AWS_ENDPOINT_URL=http://127.0.0.1:9000", "set AWS_ALLOW_HTTP=true"),
        ("s3://b", "AWS_REGION=\"eu-west-1\"", "AWS_REGION is not"),
        ("s3://b", "AWS_SESSION_TOKEN=one\ntwo", "AWS_SESSION_TOKEN has a space"),
        ("az://b", "AZURE_STORAGE_ACCOUNT_KEY=k", "AZURE_STORAGE_ACCOUNT_NAME"),
    ] {
        let why = plan(url, variables, StoreCredentials::Instance).unwrap_err();
        assert!(why.contains(expected), "{variables}: {why}");
    }
}

#[test]
fn a_client_is_made_for_each_cloud_and_shows_no_key() {
    for (url, variables) in [
        ("s3://b/p", "AWS_ENDPOINT=https://127.0.0.1:1 AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=hunter22"),
        ("gs://b/p", "GOOGLE_BASE_URL=https://127.0.0.1:1 GOOGLE_BEARER_TOKEN=hunter22"),
        (
            "az://b/p",
            "AZURE_ENDPOINT=https://127.0.0.1:1 AZURE_STORAGE_ACCOUNT_NAME=n AZURE_STORAGE_ACCOUNT_KEY=hunter22",
        ),
    ] {
        let bucket = Bucket::open(&BucketAddress::parse(url, url).unwrap(), pairs(variables)).unwrap();
        assert_eq!(format!("{bucket:?}"), format!("Bucket({url:?})"));
    }
}

#[test]
fn a_key_in_the_wrong_variable_or_in_quotes_is_not_repeated() {
    for variables in [r#"GOOGLE_SERVICE_ACCOUNT={"key":"hunter22"}"#, r#"GOOGLE_SERVICE_ACCOUNT_KEY="hunter\u00322""#] {
        let error = Bucket::open(&BucketAddress::parse("gs://b", "gs://b").unwrap(), pairs(variables)).unwrap_err();
        assert!(matches!(error, ArchiveError::Setup { .. }) && !error.to_string().contains("hunter"), "{error}");
    }
}

#[test]
fn of_an_error_body_only_the_code_is_kept() {
    let refusal = |answer: &str| {
        let source = format!("Server returned non-2xx status code: {answer}").into();
        Refusal::from(object_store::Error::Generic { store: "S3", source })
    };
    let wrong = refusal("403 Forbidden: <Error>\n<Code>SignatureDoesNotMatch</Code><SignatureProvided>f00d");
    assert_eq!(wrong.cause(), "the secret key is wrong; check AWS_SECRET_ACCESS_KEY (403 SignatureDoesNotMatch)");
    assert_eq!(refusal("400 Bad Request: token f00d"), Refusal::Final("it refused the request (400)".into()));
    assert!(matches!(refusal("503 Service Unavailable: <Code>SlowDown</Code>"), Refusal::Passing(_)));
    assert_eq!(refusal("404 Not Found: <Code>ContainerNotFound</Code>"), Refusal::NoBucket);
}

#[tokio::test]
async fn a_repeated_write_succeeds_only_with_the_same_bytes() {
    let bucket = Bucket::over(Box::new(InMemory::new()), "memory", Variables::of(Cloud::S3, []));
    let path = Path::from("shop/end.json");
    bucket.create(&path, "first".into()).await.unwrap();
    bucket.create(&path, "first".into()).await.unwrap();
    assert!(matches!(bucket.create(&path, "second".into()).await, Err(ArchiveError::Exists { .. })));
    assert_eq!(bucket.get(&path).await.unwrap(), "first");
}
