//! A body's format by how it opens, since servers often state none or a wrong one. The draft then says it outright.

use creel_shared::project::PageFormat;
use serde_json::Value as Json;

use crate::format;

/// `text` is `start`, decoded.
pub fn format(start: &[u8], text: &str, stated: Option<PageFormat>) -> PageFormat {
    if start.starts_with(b"PK\x03\x04") {
        let is_workbook = stated == Some(PageFormat::Xlsx) || start.windows(7).any(|name| name == b"xl/work");
        return if is_workbook { PageFormat::Xlsx } else { PageFormat::Zip };
    }
    let text = text.trim();
    if let Some(markup) = format::markup(text) {
        return markup;
    }
    let is_json = |line: &str| serde_json::from_str::<Json>(line).is_ok();
    match stated {
        Some(PageFormat::Jsonl) => PageFormat::Jsonl,
        Some(PageFormat::Csv) if !text.starts_with(['{', '<']) => PageFormat::Csv,
        _ if text.starts_with(['{', '[']) => match text.split_once('\n') {
            Some((first, _)) if is_json(first) => PageFormat::Jsonl,
            _ => PageFormat::Json,
        },
        Some(stated @ (PageFormat::Html | PageFormat::Xml)) if text.contains('<') => stated,
        _ if text.starts_with("%PDF") || text.contains('\0') => PageFormat::Binary,
        _ if text.starts_with('<') && text.contains("</") => PageFormat::Html,
        _ => PageFormat::Csv,
    }
}
