//! Which format a response says that it is in: by the page's `format`, else its content type, else its name.

use serde::Serialize;
use url::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PageFormat {
    Html,
    Json,
    Jsonl,
    Xml,
    Csv,
    Xlsx,
    Zip,
    /// Kept, and never parsed.
    Binary,
}

/// A content type without its parameters, in lower case. Servers write too many that a strict parser refuses.
pub fn media_type(content_type: &str) -> String {
    content_type.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase()
}

impl PageFormat {
    /// Whether a body is read a record at a time, so that it need not fit in memory.
    pub fn streams(self) -> bool {
        matches!(self, Self::Csv | Self::Jsonl)
    }

    /// `disposition` is the `Content-Disposition` header, by which a download has its name.
    pub fn of_response(content_type: &str, disposition: Option<&str>, url: &Url) -> Option<Self> {
        let named = disposition.and_then(|header| {
            let mut names =
                header.split(';').filter(|part| part.trim_start().to_ascii_lowercase().starts_with("filename"));
            names.find_map(|name| Self::of_name(name.trim_end_matches(['"', '\'', ' '])))
        });
        // A dropped file is unpacked, and a download is kept as it came.
        let name = crate::drops::without_gz(url.path()).filter(|_| !url.scheme().starts_with("http"));
        let named = named.or_else(|| Self::of_name(name.unwrap_or(url.path())));
        match (Self::of_media_type(&media_type(content_type)), named) {
            // These content types are true of the narrower format too.
            (Some(Self::Json), narrower @ Some(Self::Jsonl)) | (Some(Self::Zip), narrower @ Some(Self::Xlsx)) => {
                narrower
            }
            (stated, named) => stated.or(named),
        }
    }

    /// `text/plain` and `application/octet-stream` are what a server says when it does not know, and
    /// `application/vnd.ms-excel` is what Windows says of a CSV file.
    fn of_media_type(media_type: &str) -> Option<Self> {
        let (kind, subtype) = media_type.split_once('/')?;
        Some(match subtype.strip_prefix("x-").unwrap_or(subtype) {
            "html" | "xhtml+xml" => Self::Html,
            "ndjson" | "jsonl" | "jsonlines" | "json-lines" | "stream+json" => Self::Jsonl,
            "csv" | "comma-separated-values" | "tab-separated-values" | "tsv" => Self::Csv,
            "vnd.openxmlformats-officedocument.spreadsheetml.sheet" | "vnd.ms-excel.sheet.macroenabled.12" => {
                Self::Xlsx
            }
            "zip" | "zip-compressed" => Self::Zip,
            subtype if subtype == "json" || subtype.ends_with("+json") => Self::Json,
            subtype if subtype == "xml" || subtype.ends_with("+xml") => Self::Xml,
            "pdf" | "gzip" => Self::Binary,
            _ if matches!(kind, "image" | "audio" | "video" | "font") => Self::Binary,
            _ => return None,
        })
    }

    pub fn of_name(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "html" | "htm" | "xhtml" => Self::Html,
            "json" | "geojson" => Self::Json,
            "jsonl" | "ndjson" => Self::Jsonl,
            "xml" | "rss" | "atom" | "rdf" => Self::Xml,
            "csv" | "tsv" | "tab" | "psv" => Self::Csv,
            "xlsx" | "xlsm" => Self::Xlsx,
            "zip" => Self::Zip,
            "pdf" | "png" | "jpg" | "jpeg" | "gif" | "webp" => Self::Binary,
            _ => return None,
        })
    }
}
